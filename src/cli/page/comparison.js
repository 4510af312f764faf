/* Two captures or ranges side by side, as `gpulap diff` judges them. */

const signedPercent = (/** @type {Maybe} */ change) => (change !== null && change >= 0 ? '+' : '') + percent(change);

/** @type {Record<string, string | undefined>} */
const verdictClasses = {slower: 'worse', higher: 'worse', faster: 'better', lower: 'better'};

/** @param {string} verdict */
const verdictCell = verdict => html('span', {class: verdictClasses[verdict] ?? ''}, verdict);

/** @type {(title: string, change: Change, mark?: string) => Content[]} */
function changeCells(title, {verdict, old_ns, new_ns, change, change_low, change_high, slow_frames: slow}, mark = '') {
  const where = slow && `in ${framesText([slow.first, slow.last])}${slow.every > 1 ? `, one in ${slow.every}` : ''}`;
  return [nameCell(title + mark, where ?? ''), duration(old_ns), duration(new_ns), signedPercent(change),
          change_low === null ? '' : `${signedPercent(change_low)} to ${signedPercent(change_high)}`, verdictCell(verdict)];
}

/** @param {Comparison | null} comparison  null if the server refused it */
function drawComparison(comparison) {
  /** @type {(() => Content[])[]} */
  const rows = [];
  if (comparison) {
    const {stutters, peak_memory: memory, scopes} = comparison;
    rows.push(
      () => changeCells('Frame time', comparison.frame_time),
      () => changeCells('GPU time', comparison.frame),
      () => ['Stutters', count(stutters.old), count(stutters.new), '', '', verdictCell(stutters.verdict)],
      () => ['Peak device memory', size(memory.old_bytes), size(memory.new_bytes), signedPercent(memory.change), '', verdictCell(memory.verdict)],
      ...scopes.map(scope => () => changeCells(scope.path, scope, scope.queue === report.scopes[0]?.queue ? '' : ` [${scope.queue}]`)));
  }
  listRows('#comparison', rows, cells => cells());
  find('#comparison').hidden = false;
  find('#comparison ul').replaceChildren(...(comparison?.warnings ?? []).map(warning => html('li', {}, capitalised(warning))));
}
