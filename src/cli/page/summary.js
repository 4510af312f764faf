/* The opening sentences and figures, and the plain tables. */

function drawOpening() {
  const {capture, frames, overhead, whole_run: run} = report, {gpu, time} = frames, range = reportedFrames();
  const title = capture.path.replace(/.*[\\/]/, '');
  document.title = `${title} · gpulap`;
  find('#title').textContent = title;
  find('#subtitle').textContent = joined([capture.process_name, capture.device_name, range ? framesText(range) : 'no frames'], ' · ');
  listTexts('#verdict', 'p', report.verdict);
  const times = run ? [
    ['GPU time in all', duration(run.gpu_ns), `in ${count(run.submits)} submits`],
    ['First timestamp to last', duration(run.elapsed_ns), ''],
    ['Submit, median', duration(gpu.p50_ns), `mean ${duration(gpu.mean_ns)}, longest ${duration(gpu.max_ns)}`],
  ] : [
    ['Frame time, median', duration(time.p50_ns), `p99 ${duration(time.p99_ns)}, max ${duration(time.max_ns)}`],
    ['Frames a second', time.fps === null ? '–' : rate(time.fps), time.low_fps === null ? ''
      : `1% low ${rate(time.low_fps)}, ${count(time.stutters)} stutter${time.stutters === 1 ? '' : 's'}`],
    ['GPU time, median', duration(gpu.p50_ns), `p99 ${duration(gpu.p99_ns)}, max ${duration(gpu.max_ns)}`],
  ];
  const figures = [
    ...times,
    ['Bound by', report.bound ? sides[report.bound] : 'unknown', ''],
    [run ? 'Added to a submit by profiling' : 'Added by profiling',
     (overhead.lower_bound ? 'at least ' : '') + duration(overhead.added_ns),
     overhead.added_ns === null ? 'no estimate' : `${percent(overhead.share)}, from ${overhead.basis}`],
  ];
  find('#figures').replaceChildren(...figures.map(([title, value, detail]) =>
    html('div', {}, html('dt', {}, title), html('dd', {}, value, html('small', {}, detail)))));
  listTexts('#notes', 'li', [overhead.warning ?? [], report.notes.map(note => note.message)].flat());
  listRows('#whole-run', run?.scopes ?? [], ({scope, gpu_ns, gpu_low_ns, gpu_high_ns, calls, call_ns, share}) =>
    [pathCell(scope), estimate(gpu_ns, gpu_low_ns, gpu_high_ns), count(calls), duration(call_ns), meter(share)]);
}

function drawHang() {
  const lines = report.hang?.lines ?? [];
  find('#hang').hidden = !lines.length;
  find('#hang tbody').replaceChildren(...lines.map(({kind, text, state, depth, file, line}) => (state
    ? html('tr', {class: state === 'suspect' ? 'suspect' : ''}, html('td', {}, state),
           html('td', {}, '\u2003'.repeat(depth ?? 0) + text), html('td', {}, file ? `${file}:${line}` : ''))
    : html('tr', {class: kind}, html('td', {colspan: 3}, text)))));
}

function drawTags() {
  listRows('#tags', report.tags, ({key, value, frames, first, last}) => [
    nameCell(value === null ? `${key}: other values` : `${key}=${value}`), count(frames),
    isServed ? item(`${key}=${value}`, () => showRange([first, last]), {class: 'link'}, framesText([first, last])) : framesText([first, last]),
  ]);
}

function drawPacing() {
  const {time} = report.frames, {hitches, bound_times: times} = report;
  listRows('#hitches', hitches, ({cause, frame, duration_ns, usual_ns}) => [
    cause, canShowFrame(frame) ? item(`${frame}`, () => goToFrame(frame), {class: 'link'}, count(frame)) : count(frame),
    duration(duration_ns), duration(usual_ns),
  ]);
  remark('#hitches', time.hitches > hitches.length && `the ${hitches.length} longest of ${count(time.hitches)}`);
  listRows('#bound', Object.entries(report.bound ? sides : {}), ([side, title]) => [
    title, duration(times[`${side}_ns`] ?? null), duration(times[`${side}_headroom_ns`] ?? null),
    meter(report.bound_frames[side] / time.samples),
  ]);
  const share = (/** @type {number} */ ns) => Math.min(ns / (time.mean_ns || Infinity), 1);
  listRows('#gaps', report.gaps.filter(gap => share(gap.per_frame_ns) >= 0.005), gap =>
    [`${gap.queue}: ${gap.text}`, duration(gap.per_frame_ns), meter(share(gap.per_frame_ns))]);
  listRows('#queues', report.queues, queue =>
    [nameCell(queue.name), duration(queue.busy_ns), duration(queue.idle_ns), meter(queue.busy_share)]);
  listRows('#cpu', report.cpu_categories, ({category, self_ns, self_ns_per_frame, share}) =>
    [nameCell(category || '(none)'), duration(self_ns_per_frame), duration(self_ns), meter(share)]);
}

function drawDetails() {
  /** @type {(scope: Scope, key: string) => boolean} */
  const isWorthShowing = ({details}, key) => (key === 'value' ? key in details : Boolean(details[key]));
  const keys = ['value', 'draws', 'dispatches', 'barriers', 'vertices', 'primitives', 'fragment_invocations',
                'compute_invocations'].filter(key => report.scopes.some(scope => isWorthShowing(scope, key)));
  const figure = (/** @type {number | undefined} */ value) => (value === undefined ? '–' : value < 0 ? count(value) : rate(value));
  find('#details thead tr').replaceChildren(...['scope', ...keys].map(key => html('th', {}, capitalised(key).replace('_', ' '))));
  listRows('#details', [...report.scopes.entries()].filter(([, scope]) => keys.some(key => isWorthShowing(scope, key))),
           ([index, scope]) => [pathCell(index), ...keys.map(key => figure(scope.details[key]))]);
}

function drawPipelines() {
  const creation = report.pipeline_creation;
  /** @type {(title: string, variant: Variant) => Node} */
  const pipelineCell = (title, {generated_name, statistics}) => nameCell(title, joined([
    generated_name !== title && generated_name,
    ...statistics.map(({shader, name, value}, index) =>
      `${shader === statistics[index - 1]?.shader ? '' : `${shader}: `}${name} ${count(value)}`),
  ], ', '));
  listRows('#pipelines', report.pipelines, each => [
    pipelineCell(each.name, each), (each.estimated && each.total_ns !== null ? '~' : '') + duration(each.total_ns),
    count(each.calls), duration(each.total_ns && each.total_ns / each.calls), duration(each.creation_ns), meter(each.share),
  ]);
  listRows('#creations', creation.pipelines, each => [
    pipelineCell(each.debug_names[0] ?? each.generated_name, each), count(each.creations), count(each.cache_hits),
    duration(each.creation_ns),
  ]);
  remark('#creations', `${count(creation.creations)} in ${duration(creation.creation_ns)} in all, since the capture began`);
}

/**
 * @param {string} section
 * @param {Contents | null} contents
 * @param {number | null} whole  what they are shares of; null for what grew
 */
function listContents(section, contents, whole) {
  const groups = contents?.groups ?? [], hasHeaps = groups.some(group => group.heap !== groups[0].heap), sign = whole === null ? '+' : '';
  listRows(section, groups, group => [
    nameCell(group.name ?? (group.memory_name ? `(in ${group.memory_name})` : `(${group.kind === 'unbound' ? 'unbound' : 'unnamed'})`),
             group.aliased_bytes > 0 ? `and ${size(group.aliased_bytes)} aliased` : ''),
    group.kind + (hasHeaps && group.heap !== null ? `, heap ${group.heap}` : ''),
    (group.count < 0 ? '' : sign) + count(group.count), sign + size(group.size_bytes),
    ...(whole === null ? [] : [meter(group.size_bytes / whole)]),
  ]);
}

/** @type {(contents: Contents) => string} */
const leftOutText = ({groups_left_out}) => (groups_left_out ? `the smallest ${count(groups_left_out)} are left out` : '');

/** @type {(peak: NonNullable<Memory['peak']>) => string} */
const describePeak = peak => joined([
  `${size(peak.listed_bytes)}${peak.frame ? ` in frame ${count(peak.frame)}` : ''}, ${duration(peak.time_ns)} into the capture`,
  peak.size_bytes > peak.listed_bytes && `it reached ${size(peak.size_bytes)} while events were lost`, leftOutText(peak),
]);

function drawMemoryTables() {
  const {peak, growth, budgets, largest_allocations} = report.memory;
  listContents('#peak', peak, peak?.listed_bytes ?? 0);
  if (peak) remark('#peak', `${memoryExtent()}: ${describePeak(peak)}`);
  listContents('#growth', growth, null);
  if (growth) {
    remark('#growth', `${size(growth.first_bytes)} in all after frame ${count(growth.first_frame)}, ` +
                      `and ${size(growth.last_bytes)} after frame ${count(growth.last_frame)}`, leftOutText(growth));
  }
  listRows('#budgets', budgets, heap => [nameCell(heap.name), size(heap.used_bytes), size(heap.budget_bytes), meter(heap.share)]);
  listRows('#allocations', largest_allocations, ({name, origin, freed, size_bytes}) =>
    [nameCell(name || '(unnamed)'), origin, freed ? 'freed' : 'live', size(size_bytes)]);
  for (const section of ['#budgets', '#allocations']) remark(section, memoryExtent());
  remark('#notes', !isServed && 'losses are over the whole capture');
}

function drawSummary() {
  for (const draw of [drawOpening, drawHang, drawTags, drawPacing, drawDetails, drawPipelines, drawCpuScopes, drawMemoryTables]) draw();
}
