/* Inside a frame: the typical one, one of the worst that the report holds, or any that the server gives. */

/**
 * The median, or the mean where samples are too few for that.
 * @type {(scope: Scope) => Maybe}
 */
const typicalTime = scope => scope.p50_ns ?? scope.mean_ns;

/** Lays the scopes that run in most frames side by side at their medians. It needs no frame that was timed whole. */
function typicalSpans() {
  /** @type {Map<Maybe, number[]>} */
  const children = new Map();
  /** @type {(index: Maybe) => Maybe} */
  const nearestTimed = index =>
    (index === null || typicalTime(report.scopes[index]) !== null ? index : nearestTimed(report.scopes[index].parent));
  report.scopes.forEach((scope, index) => {
    const holder = nearestTimed(scope.parent);
    if (typicalTime(scope) !== null && scope.frames * 2 >= report.frames.gpu.samples)
      (children.get(holder) ?? children.set(holder, []).get(holder))?.push(index);
  });
  /** @type {Span[]} */
  const spans = [];
  /** @type {(parent: Maybe, begin: number, room: number) => void} */
  const place = (parent, begin, room) => {
    const members = children.get(parent) ?? [];
    for (const queue of new Set(members.map(index => report.scopes[index].queue))) {
      const row = members.filter(index => report.scopes[index].queue === queue);
      /* Medians need not add up, so children shrink to fit a parent on their queue. */
      const total = row.reduce((sum, index) => sum + (typicalTime(report.scopes[index]) ?? 0), 0);
      const scale = parent !== null && report.scopes[parent].queue === queue && total > room ? room / total : 1;
      let at = begin;
      for (const index of row) {
        const width = (typicalTime(report.scopes[index]) ?? 0) * scale;
        spans.push([index, at, width]);
        place(index, at, width);
        at += width;
      }
    }
  };
  place(null, 0, Infinity);
  return spans;
}

/**
 * What a GPU scope's bar has from its row in the report, if it has one.
 * @type {(path: string, queue: string, opacity?: number) => Pick<Bar, 'tip' | 'colour' | 'history'>}
 */
function gpuBar(path, queue, opacity = 1) {
  const index = gpuScopes.indices.get(scopeKey(path, queue)) ?? -1, scope = report.scopes[index];
  return {tip: path + (scope ? `\nper frame: p50 ${duration(scope.p50_ns)}, p99 ${duration(scope.p99_ns)}` : ''),
          colour: scopeColour(index, opacity), history: {scope: path, queue}};
}

/** @param {WorstFrame | undefined} frame  or the typical one */
function drawReportedFrame(frame) {
  const spans = frame?.spans ?? typicalSpans();
  const lanes = [...new Set(spans.map(([index]) => report.scopes[index].queue))].map(queue => ({
    title: `GPU: ${queue}`,
    bars: spans.filter(([index]) => report.scopes[index].queue === queue).map(([index, begin, length]) => {
      const scope = report.scopes[index], time = duration(frame ? length : typicalTime(scope));
      return {...gpuBar(gpuScopes.paths[index], queue), label: scope.name, begin, end: begin + length, depth: scope.depth, time};
    }),
  }));
  drawLanes(lanes, greatest([1, frame?.duration_ns ?? 0, ...spans.map(([, begin, length]) => begin + length)]), []);
  find('#flame footer p').textContent = !frame ? 'Each scope that runs in most frames, at its median or else its mean, side by side.'
    : describeWorstFrame(frame) + (frame.spans_left_out ? ` ${count(frame.spans_left_out)} short or untimed scopes are not drawn.` : '');
}

/** @param {WorstFrame} frame */
function describeWorstFrame(frame) {
  const causes = frame.causes.flatMap(({scope, excess_ns}) =>
    (scope === null ? [] : [`${spacedPath(report.scopes[scope])} +${duration(excess_ns)}`]));
  return causes.length ? `Slower than usual: ${causes.join(', ')}.` : 'No timed scope stands out.';
}

/* ---- A frame from the server ---- */

/**
 * Gives the path of each scope of a list in which a scope comes after its parent.
 * @returns {(depth: number, name: string) => string}
 */
function pathFollower() {
  /** @type {string[]} */
  const paths = [];
  return (depth, name) => (paths[depth] = depth && paths[depth - 1] ? `${paths[depth - 1]}/${name}` : name);
}

/** @type {(frame: Frame) => Lane[]} */
function threadLanes(frame) {
  const names = new Map(frame.thread_names), threads = [...new Set(frame.cpu_scopes.map(([thread]) => thread))];
  return threads.sort((a, b) => a - b).map(thread => {
    const pathOf = pathFollower();
    const bars = frame.cpu_scopes.filter(scope => scope[0] === thread).map(([, depth, label, begin, end, isWait]) => {
      const path = pathOf(depth, label);
      return {label, begin, end: end ?? frame.length_ns, depth, time: end === null ? 'still running' : undefined,
              tip: path + (isWait ? '\nThe thread waits' : ''), kind: isWait ? 'idle' : '',
              colour: isWait ? 'transparent' : 'var(--cpu)', history: {scope: path, queue: null}};
    });
    return {title: `CPU: ${names.get(thread) ?? 'thread'} ${names.has(thread) ? `(${thread})` : thread}`, bars};
  });
}

/** @type {(frame: Frame) => Lane[]} */
function queueLanes(frame) {
  const pathOf = pathFollower(), paths = frame.gpu_scopes.map(([, depth, label]) => pathOf(depth, label));
  return frame.queues.flatMap((queue, number) => {
    if (queue === null) return [];
    /** @type {Bar[]} */
    const bars = [];
    for (const [, cause, begin, end] of frame.gaps.filter(gap => gap[0] === number))
      bars.push({label: `idle, ${cause}`, tip: `idle, ${cause}`, begin, end, depth: 0, kind: 'idle', colour: 'transparent'});
    /* Submissions overlap as one drains and the next begins, and are shown one after the other. */
    let reached = -Infinity;
    for (const [, submit, begin, end] of frame.work.filter(work => work[0] === number)) {
      const tip = `busy${submit === null ? '' : `, with work that was submitted ${duration(Math.max(begin - submit, 0))} earlier`}`;
      if (end > reached) bars.push({label: 'busy', tip, begin: Math.max(begin, reached), end, depth: 0, colour: 'var(--line)'});
      reached = Math.max(reached, end);
    }
    frame.gpu_scopes.forEach(([own, depth, label, begin, end, id], index) => {
      if (own !== number || begin === null || end === null) return;
      const bar = {...gpuBar(paths[index], queue, id === frame.id ? 1 : 0.25), label, begin, end, depth: depth + 1};
      bars.push(id === frame.id ? bar : {...bar, kind: 'other', tip: `${bar.tip}\nof frame ${count(id)}`});
    });
    return [{title: `GPU: ${queue}`, bars}];
  });
}

/** @param {Frame} frame */
function describeFrame({id, time, hitches, gpu_ns, length_ns, untimed_scopes, scopes_left_out}) {
  if (!length_ns) return `The capture has nothing of frame ${count(id)}.`;
  const worst = report.worst_frames.find(frame => frame.id === id);
  const parts = time && joined([
    time.cpu_ns !== null && `the CPU works for ${duration(time.cpu_ns)}`,
    time.gpu_ns !== null && `the GPU is busy for ${duration(time.gpu_ns)}`,
    time.present_ns && `the display holds it up for ${duration(time.present_ns)}`,
  ], ', ');
  return joined([
    time && `Frame ${count(id)} takes ${duration(time.duration_ns)} against the usual ${duration(time.usual_ns)}` +
      `${time.bound ? `, bound by the ${time.bound === 'present' ? 'display' : sides[time.bound]}` : ''}${parts ? `: ${parts}` : ''}.`,
    hitches.length && `It is a hitch: ${hitches[0].cause}.`,
    gpu_ns === null ? 'Its GPU times are missing.' : `Its own GPU work spans ${duration(gpu_ns)}.`,
    worst && describeWorstFrame(worst),
    untimed_scopes && `${count(untimed_scopes)} of its scopes have no time.`,
    scopes_left_out && `The shortest ${count(scopes_left_out)} scopes are not drawn.`,
  ], ' ');
}

/** @param {Frame | null} served  null for the typical frame, and for any of a snapshot */
function drawFrame(served) {
  const id = isServed ? served?.id : Number(view.get('frame')), worst = report.worst_frames.find(frame => frame.id === id);
  find('#flame').hidden = !served && !report.frames.gpu.samples;
  redraw(find('#flame nav'), [undefined, ...report.worst_frames].map((frame, index) =>
    button(`${index}`, () => showFrame(frame?.id ?? null), {'aria-pressed': frame === worst && Boolean(frame || !served)},
           frame ? `Frame ${count(frame.id)} · GPU ${duration(frame.duration_ns)}` : 'Typical frame')));
  remark('#flame', 'click or drag to zoom in', served && 'stripes are waits and idle time, outlines the work of other frames');
  if (!served) return drawReportedFrame(worst);
  const {cpu_begin_ns: begin, cpu_end_ns: end} = served;
  const bar = begin !== null && end !== null && {label: `Frame ${count(served.id)}`, begin, end, depth: 0, colour: 'var(--line)',
                                                  tip: 'from the end of the frame before to its own, on the CPU'};
  drawLanes([...(bar ? [{title: 'Frame', bars: [bar]}] : []), ...threadLanes(served), ...queueLanes(served)],
            Math.max(served.length_ns, 1), [begin, end]);
  find('#flame footer p').textContent = describeFrame(served);
}
