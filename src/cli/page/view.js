/* What the page shows, which the address holds, and the data behind it. */

/** The data of `report --html`. Without it the page asks the server. */
const snapshot = find('#data').textContent;
const isServed = !snapshot;

/** @type {Report} */
let report;

/**
 * capture, frames      which capture, and which of its frames, as in --frames
 * frame, zoom          the frame that is open, and the times in it that are shown
 * scope, queue         the path whose history is open; it has no queue if it is the CPU's
 * memory               the frames at whose fullest moment the memory is listed
 * old, old_frames      the capture and the frames to compare with
 * sort, filter         of the table of scopes
 * height               "full" if charts reach up to their highest spikes
 */
let view = new URLSearchParams(location.hash.slice(1));

/** Draws what has changed. The page's last script sets it. */
let refresh = () => {};

/**
 * @param {Record<string, string | number | null>} changes  null removes a key
 * @param {boolean} isStep  the browser's Back undoes it
 */
function changeView(changes, isStep = true) {
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === '') view.delete(key);
    else view.set(key, String(value));
  }
  const hash = `#${view}`.replaceAll('%3A', ':').replaceAll('%2F', '/');
  if (hash !== (location.hash || '#')) history[isStep ? 'pushState' : 'replaceState'](null, '', hash);
  refresh();
}

addEventListener('hashchange', () => {
  view = new URLSearchParams(location.hash.slice(1));
  refresh();
});

/**
 * Null unless the key holds two numbers.
 * @param {string} key
 * @returns {Interval | null}
 */
function intervalIn(key) {
  const [, first, last] = /^(\d+):(\d+)$/.exec(view.get(key) ?? '') ?? [];
  return last && Number(first) <= Number(last) ? [Number(first), Number(last)] : null;
}

/** @param {Interval | null} range  null for all frames */
const showRange = range => changeView({frames: range && range.join(':')});

/** @param {Maybe} id  null for the typical frame */
const showFrame = id => changeView({frame: id, zoom: null});

/** @type {(path: string, queue: string | null) => void} */
const showScope = (path, queue) => changeView({scope: path, queue, memory: null});

/** @param {number} id */
const canShowFrame = id => isServed || report.worst_frames.some(frame => frame.id === id);

/** @type {Maybe} one that was picked elsewhere on the page, and is scrolled into sight once it is drawn */
let frameToReveal = null;

/** @param {number} id */
function goToFrame(id) {
  frameToReveal = id;
  showFrame(id);
  hideTip();
}

/** The ids that the report covers, or null. */
function reportedFrames() {
  const {first_id, last_id, time_series: times} = report.frames;
  const ids = [first_id, last_id];
  if (times.count.length) ids.push(times.first, times.max_at[times.count.length - 1], times.first + (times.count.length - 1) * times.step);
  const known = /** @type {number[]} */ (ids.filter(id => id !== null));
  return known.length ? /** @type {Interval} */ ([Math.min(...known), Math.max(...known)]) : null;
}

/* ---- Paths ---- */

/** @type {(scopes: {name: string, parent: Maybe}[]) => string[]} */
function listPaths(scopes) {
  /** @type {string[]} */
  const paths = [];
  for (const {name, parent} of scopes) paths.push(parent === null ? name : `${paths[parent]}/${name}`);
  return paths;
}

/** By the index of a GPU scope: its path as the text report prints it, and its hue. */
const gpuScopes = /** @type {{paths: string[], hues: Maybe[], indices: Map<string, number>}} */ ({});

/** @type {(index: number, opacity?: number) => string} */
const scopeColour = (index, opacity = 1) =>
  ((gpuScopes.hues[index] ?? null) === null ? 'var(--line)' : `hsl(${gpuScopes.hues[index]} var(--flame) / ${opacity})`);

/** @type {(path: string, queue: string | null) => string} */
const scopeKey = (path, queue) => JSON.stringify([path, queue]);

/** @param {Report} given */
function setReport(given) {
  report = given;
  gpuScopes.paths = listPaths(report.scopes);
  gpuScopes.indices = new Map(report.scopes.map((scope, index) => [scopeKey(gpuScopes.paths[index], scope.queue), index]));

  /* What lies inside a pass has its hue. A scope around nearly the whole frame is no pass, and stays grey. */
  const hues = (gpuScopes.hues = /** @type {Maybe[]} */ ([]));
  let passes = 0;
  report.scopes.forEach(({parent, share}, index) => {
    const isWrapper = (share ?? 1) > 0.85 && report.scopes[index + 1]?.parent === index;
    hues.push((parent === null ? null : hues[parent]) ?? (isWrapper ? null : hue(passes++)));
  });
}

/** @type {(scope: Scope) => string} */
const spacedPath = scope => (scope.parent === null ? '' : `${spacedPath(report.scopes[scope.parent])} / `) + scope.name;

/** @type {(scope: Scope, above?: Scope) => string} */
const queueMark = (scope, above = report.scopes[0]) => (scope.queue === above.queue ? '' : ` [${scope.queue}]`);

/** @type {(index: number) => HTMLElement} */
const pathCell = index =>
  nameCell(spacedPath(report.scopes[index]) + queueMark(report.scopes[index]), '', swatch(scopeColour(index)));

/**
 * A time, over its 95% interval if it is an estimate.
 * @type {(ns: Maybe, low: Maybe, high: Maybe) => Node}
 */
const estimate = (ns, low, high) => html('span', {}, duration(ns),
  low === high ? '' : html('small', {class: 'interval', title: '95% interval'}, `${duration(low)} to ${duration(high)}`));

/** @type {Record<string, string>} */
const sides = {cpu: 'CPU', gpu: 'GPU', present: 'Display'};
