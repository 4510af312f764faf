/* The tables of GPU and CPU scopes. */

/**
 * @typedef {'mean_ns' | 'p50_ns' | 'p95_ns' | 'p99_ns' | 'max_ns' | 'self_ns' | 'calls_per_frame' | 'samples' |
 *     'share'} Key
 */

/** @type {[title: string, key: Key, show: (value: any, scope: Scope) => Content][]} */
const columns = [
  ['Mean', 'mean_ns', (ns, scope) => estimate(ns, scope.mean_low_ns, scope.mean_high_ns)],
  ['p50', 'p50_ns', duration], ['p95', 'p95_ns', duration],
  ['p99', 'p99_ns', duration], ['Max', 'max_ns', duration],
  ['Self', 'self_ns', (ns, scope) => (scope.self_estimated ? '~' : '') + duration(ns)],
  ['Calls', 'calls_per_frame', rate], ['Samples', 'samples', count], ['Share of frame', 'share', meter],
];

/** @type {Set<string>} the paths whose children are hidden */
const folded = new Set();

/** @type {(scope: Scope) => boolean} */
const isFoldedAway = ({parent}) => parent !== null && (folded.has(gpuScopes.paths[parent]) || isFoldedAway(report.scopes[parent]));

/** @type {(index: number, shouldFold: boolean) => void} */
function fold(index, shouldFold) {
  folded[shouldFold ? 'add' : 'delete'](gpuScopes.paths[index]);
  drawScopes();
}

/** @type {(path: string, queue: string | null, content: HTMLElement) => HTMLElement} */
const scopeButton = (path, queue, content) => item(scopeKey(path, queue), () => showScope(path, queue), {}, content);

/** @param {number} index */
function treeCell(index) {
  const scope = report.scopes[index], path = gpuScopes.paths[index], isOpen = !folded.has(path);
  const sideWork = scope.side_work_runs && !scope.depth ? ` (${scope.side_work_runs < scope.frames ? 'partly ' : ''}side work)` : '';
  const label = scopeButton(path, scope.queue, nameCell(scope.name + queueMark(scope, report.scopes[scope.parent ?? 0]) + sideWork,
                                                        '', swatch(scopeColour(index))));
  let handle = html('span', {class: 'fold'});
  if (report.scopes[index + 1]?.parent === index) {
    handle = button(`fold ${path}`, () => fold(index, isOpen),
                    {class: 'fold', tabindex: -1, 'aria-expanded': isOpen, 'aria-label': isOpen ? 'Fold' : 'Unfold'}, isOpen ? '▾' : '▸');
    label.onkeydown = event => {
      if (event.key !== (isOpen ? 'ArrowLeft' : 'ArrowRight') || event.altKey) return;
      event.preventDefault();
      fold(index, isOpen);
    };
  }
  return html('span', {class: 'cell tree', style: `--depth:${scope.depth}`}, handle, label);
}

/**
 * The text report prints "frame/post [compute]", and the page "frame / post [compute]".
 * @param {string} text
 */
const forMatching = text => text.toLowerCase().replaceAll(' / ', '/');

function drawScopes() {
  const order = columns.find(([, key]) => key === view.get('sort'))?.[1], filter = forMatching(view.get('filter') ?? '').trim();
  const {scopes} = report, isFlat = Boolean(order || filter);
  const isListed = (/** @type {number} */ index) =>
    (isFlat ? forMatching(gpuScopes.paths[index] + queueMark(scopes[index])).includes(filter) : !isFoldedAway(scopes[index]));
  const indices = [...scopes.keys()].filter(isListed);
  if (order) indices.sort((a, b) => (scopes[b][order] ?? -1) - (scopes[a][order] ?? -1));

  const header = (/** @type {string} */ title, /** @type {Key | null} */ key) =>
    html('th', key === order ? {'aria-sort': 'descending'} : {}, button(title, () => {
      find('#scopes .scroll').scrollTop = 0;
      changeView({sort: key === order ? null : key}, false);
    }, {}, title));
  redraw(find('#scopes thead tr'), [header('Scope', null), ...columns.map(([title, key]) => header(title, key))]);
  listRows('#scopes', indices, index => [
    isFlat ? scopeButton(gpuScopes.paths[index], scopes[index].queue, pathCell(index)) : treeCell(index),
    ...columns.map(([, key, show]) => show(scopes[index][key], scopes[index])),
  ]);
  find('#scopes').hidden = !scopes.length;
  remark('#scopes', filter && `${count(indices.length)} of ${count(scopes.length)}`, 'time in a frame that runs it',
         `percentiles within ${percent(report.percentile_error)}`,
         report.scopes_left_out && `the smallest ${count(report.scopes_left_out)} are left out, which gpulap view lists`);
}

function drawCpuScopes() {
  const paths = listPaths(report.cpu_scopes);
  listRows('#cpu-scopes', [...report.cpu_scopes.entries()], ([index, scope]) => [
    html('span', {class: 'cell tree', style: `--depth:${scope.depth}`},
         scopeButton(paths[index], null, nameCell(scope.name, scope.depth ? '' : scope.thread ?? ''))),
    ...[scope.mean_ns, scope.p50_ns, scope.p95_ns, scope.p99_ns, scope.max_ns, scope.self_ns, scope.total_ns].map(duration),
    count(scope.samples),
  ]);
}

field('#scopes input').oninput = () => {
  find('#scopes .scroll').scrollTop = 0;
  changeView({filter: field('#scopes input').value}, false);
};
