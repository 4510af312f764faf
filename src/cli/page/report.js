/* Draws the report page from the JSON that the command puts in #data. Users' text only ever becomes text nodes. */
'use strict';

/**
 * @typedef {number | null} Maybe  null is unknown
 * @typedef {{samples: number, mean_ns: Maybe, p50_ns: Maybe, p95_ns: Maybe, p99_ns: Maybe, max_ns: Maybe}} Times
 * @typedef {Times & {name: string, parent: Maybe, depth: number, queue: string, frames: number,
 *     side_work_runs: number, calls_per_frame: number, self_ns: Maybe, self_estimated: boolean, share: Maybe,
 *     mean_low_ns: Maybe, mean_high_ns: Maybe, details: Record<string, number | undefined>}} Scope
 * @typedef {{first: number, step: number, min: Maybe[], mean: Maybe[], max: Maybe[], last?: number}} Series
 * @typedef {[scope: number, begin_ns: number, duration_ns: number]} Span
 * @typedef {{id: number, duration_ns: number, causes: {scope: Maybe, excess_ns: number}[], spans: Span[],
 *     spans_left_out: number}} WorstFrame
 * @typedef {{name: string, peak_bytes: number, series?: Series}} Counter
 * @typedef {{groups: {name: string | null, memory_name: string | null, kind: string, heap: Maybe, count: number,
 *     size_bytes: number, aliased_bytes: number}[], groups_left_out: number}} Contents
 * @typedef {{creations: Maybe, creation_ns: Maybe, cache_hits: Maybe}} Creation
 * @typedef {{generated_name: string | null, statistics: {shader: string, name: string, value: number}[]}} Variant
 * @typedef {object} Report
 * @property {string[]} verdict
 * @property {{lines: {kind: string, text: string, state?: string, depth?: number, file?: string, line?: number}[]} | null} hang
 * @property {'cpu' | 'gpu' | 'present' | null} bound
 * @property {Record<string, number>} bound_frames
 * @property {Record<string, Maybe | undefined>} bound_times
 * @property {{frame: number, duration_ns: number, usual_ns: number, cause: string}[]} hitches
 * @property {{queue: string, text: string, per_frame_ns: number}[]} gaps
 * @property {(Creation & Variant & {name: string, calls: number, total_ns: Maybe, share: Maybe,
 *     estimated: boolean})[]} pipelines
 * @property {Creation & {pipelines: (Creation & Variant & {debug_names: string[]})[]}} pipeline_creation
 * @property {(Times & {name: string, depth: number, thread: string | null, self_ns: Maybe, total_ns: number})[]} cpu_scopes
 * @property {{path: string, process_name: string, device_name: string}} capture
 * @property {{submits: number, gpu_ns: number, elapsed_ns: Maybe, scopes: {scope: number, gpu_ns: Maybe, share: Maybe,
 *     calls: number, call_ns: Maybe, gpu_low_ns: Maybe, gpu_high_ns: Maybe}[]} | null} whole_run  of a compute job
 * @property {{count: number, first_id: Maybe, last_id: Maybe, gpu: Times, cpu: Times, series: Series,
 *     time: Times & {fps: Maybe, low_fps: Maybe, stutters: number, hitches: number}, time_series: Series,
 *     histogram: [low_ns: number, high_ns: number, frames: number][]}} frames
 * @property {number} percentile_error
 * @property {Scope[]} scopes  in pre-order
 * @property {number} scopes_left_out
 * @property {WorstFrame[]} worst_frames
 * @property {{name: string, busy_ns: Maybe, idle_ns: Maybe, busy_share: Maybe}[]} queues
 * @property {{category: string, self_ns: number, self_ns_per_frame: Maybe, share: Maybe}[]} cpu_categories
 * @property {{added_ns: Maybe, share: Maybe, basis: string, lower_bound: boolean, warning: string | null}} overhead
 * @property {{end_ns: number, counters: Counter[], largest_allocations: {name: string, origin: string,
 *     freed: boolean, size_bytes: number}[], budgets: {name: string, used_bytes: number, budget_bytes: number,
 *     share: number}[], peak: Contents & {size_bytes: number, listed_bytes: number, time_ns: Maybe, frame: Maybe} | null,
 *     growth: Contents & {first_frame: number, last_frame: number, first_bytes: number, last_bytes: number} | null}} memory
 * @property {{message: string}[]} notes
 */

/** @type {Report} */
const report = JSON.parse(find('#data').textContent ?? '');

/* ---- Elements and figures ---- */

/** @param {string} selector */
function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number | boolean>} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @type {(tag: string, attributes?: Parameters<fill>[1], ...children: (Node | string)[]) => HTMLElement} */
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Parameters<fill>[1], ...children: (Node | string)[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @type {(action: () => void, attributes: Parameters<fill>[1], ...children: (Node | string)[]) => HTMLElement} */
const button = (action, attributes, ...children) =>
  Object.assign(html('button', {type: 'button', ...attributes}, ...children), {onclick: action});

/** @type {(steps: number[], units: string[], digits?: number) => (value: Maybe) => string} */
const scaled = (steps, units, digits) => value => {
  if (value === null) return '–';
  let unit = 0;
  for (; unit < steps.length && Math.abs(value) >= steps[unit] - 0.5; unit++) value /= steps[unit];
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${digits ? Number(value.toPrecision(digits)) : value.toFixed(decimals)} ${units[unit]}`;
};
const durations = (/** @type {number=} */ digits) => scaled([1000, 1000, 1000], ['ns', 'µs', 'ms', 's'], digits);
const sizes = (/** @type {number=} */ digits) => scaled(Array(4).fill(1024), ['B', 'KiB', 'MiB', 'GiB', 'TiB'], digits);
const duration = durations(), size = sizes();
const percent = (/** @type {Maybe} */ share) => (share === null ? '–' : `${(share * 100).toFixed(1)}%`);
const count = (/** @type {number} */ value) => value.toLocaleString('en', {maximumFractionDigits: 1});
const rate = (/** @type {number} */ value) => (value < 1 ? String(Number(value.toPrecision(2))) : count(value));
const exactDuration = (/** @type {number} */ ns) => (ns ? durations(6)(ns) : '0');
const swatch = (/** @type {string} */ colour) => html('span', {class: 'swatch', style: `background:${colour}`});
const hue = (/** @type {number} */ index) => Math.round(222 + index * 137.5) % 360;

/** @param {Maybe} share */
function meter(share) {
  const level = html('i', {style: `width:${Math.min(share ?? 0, 1) * 100}%`});
  return html('span', {}, percent(share), html('span', {class: 'meter'}, level));
}

/** @param {(Node | string)[]} cells */
function row(cells) {
  return html('tr', {}, ...cells.map(cell => html('td', {}, cell)));
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {(event: MouseEvent) => string} describe
 */
function addTip(element, describe) {
  const tip = find('#tip');
  element.onmousemove = event => {
    event.stopPropagation();
    tip.textContent = describe(event);
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  };
  element.onmouseleave = () => (tip.hidden = true);
}

/* ---- Charts ---- */

/** @typedef {{low: number, high: number, label: (value: number) => string, whole?: boolean, binary?: boolean}} Axis */

/**
 * Round values along an axis.
 * @param {Axis} axis
 * @param {number} wanted
 */
function ticks({low, high, whole, binary}, wanted) {
  const rough = Math.max((high - low) / Math.max(wanted, 1), whole ? 1 : 1e-9);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = binary ? 2 ** Math.ceil(Math.log2(rough)) : power * ([1, 2, 5].find(n => n * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, index) => (first + index) * step);
}

/**
 * Draws the axes of a section's chart, and returns it with its scales.
 * @param {string} section
 * @param {Axis} across
 * @param {Axis} up
 * @param {(value: number) => string} describe  the tip for a place along `across`
 */
function chart(section, across, up, describe) {
  find(section).hidden = false;
  const holder = find(`${section} .chart`);
  const left = 54, top = 14, bottom = 168, right = holder.clientWidth - 10;
  const x = (/** @type {number} */ at) => left + ((at - across.low) / (across.high - across.low || 1)) * (right - left);
  const y = (/** @type {number} */ at) => bottom - (at / (up.high || 1)) * (bottom - top);
  const plot = svg('svg', {width: '100%', height: bottom + 20});
  for (const at of ticks(up, 5))
    plot.append(svg('line', {class: 'grid', x1: left, x2: right, y1: y(at), y2: y(at)}),
                svg('text', {x: left - 8, y: y(at) + 4, 'text-anchor': 'end'}, up.label(at)));
  for (const at of ticks(across, (right - left) / 60))
    plot.append(svg('text', {x: x(at), y: bottom + 17, 'text-anchor': 'middle'}, across.label(at)));
  addTip(plot, event => {
    const along = (event.clientX - plot.getBoundingClientRect().left - left) / (right - left);
    return describe(across.low + along * (across.high - across.low));
  });
  holder.replaceChildren(plot);
  return {plot, x, y};
}

/** @type {(series: Series, values: Maybe[]) => [number, number][]} */
const points = (series, values) =>
  values.flatMap((value, index) => (value === null ? [] : [[series.first + index * series.step, value]]));

/** @type {(series: Series, at: number) => number} */
const bucketAt = (series, at) => Math.round((at - series.first) / series.step);

/** @type {(series: Series, at: number, name: string) => string[]} */
function describeBucket(series, at, name) {
  const index = bucketAt(series, at), id = series.first + index * series.step, mean = series.mean[index] ?? null;
  if (mean === null) return [];
  return [series.step === 1 ? `${name} of frame ${count(id)}: ${duration(mean)}`
    : `${name} of frames ${count(id)} to ${count(id + series.step - 1)}: mean ${duration(mean)}, ` +
      `from ${duration(series.min[index])} to ${duration(series.max[index])}`];
}

function drawFrameTimes() {
  const {frames} = report, longest = Math.max(frames.gpu.max_ns ?? 0, frames.time.max_ns ?? 0);
  const lines = [
    {name: 'GPU time', series: frames.series, times: frames.gpu, colour: '--accent', kind: ''},
    {name: report.whole_run ? 'Time from submit to submit' : 'Frame time', series: frames.time_series,
     times: frames.time, colour: '--second', kind: 'paced'},
  ].filter(line => line.times.samples);
  /* One slow first frame would flatten all the others, so the axis stops short of far outliers. */
  const ceiling = Math.min(longest, 3 * Math.max(...lines.map(line => line.times.p95_ns ?? 0))) * 1.08;
  const ids = lines.flatMap(({series}) => [series.first, series.first + (series.mean.length - 1) * series.step]);
  const {plot, x, y} = chart('#frame-times',
    {low: Math.min(...ids), high: Math.max(...ids, frames.last_id ?? 0), label: count, whole: true},
    {low: 0, high: ceiling, label: exactDuration},
    at => lines.flatMap(({series, name}) => describeBucket(series, at, name)).join('\n'));
  for (const {series, kind} of lines) {
    const place = (/** @type {Maybe[]} */ values) =>
      points(series, values).map(([id, ns]) => `${x(id)},${y(Math.min(ns, ceiling))}`);
    plot.append(svg('g', {class: kind},
      svg('polygon', {class: 'band', points: [...place(series.max), ...place(series.min).reverse()].join(' ')}),
      svg('polyline', {class: 'trace', points: place(series.mean).join(' ')})));
  }
  for (const frame of report.worst_frames) {
    const mark = svg('circle', {class: 'worst', cx: x(frame.id), cy: y(Math.min(frame.duration_ns, ceiling)), r: 4.5});
    addTip(mark, () => `Frame ${count(frame.id)}: ${duration(frame.duration_ns)}\nClick to look inside`);
    mark.onclick = () => showFrame(frame);
    plot.append(mark);
  }
  find('.legend').replaceChildren(...lines.map(({name, colour}) => html('span', {}, swatch(`var(${colour})`), name)).reverse());
  find('#frame-times small').textContent = [
    lines[0].series.step > 1 ? `mean and range of every ${count(lines[0].series.step)} frames` : '',
    report.worst_frames.length ? 'dots mark the worst on the GPU' : '',
    ceiling < longest ? `cut off at ${duration(ceiling)}` : '',
  ].filter(Boolean).join('; ');
}

function drawHistogram() {
  const {histogram, gpu} = report.frames;
  const low = histogram[0][0], longest = histogram[histogram.length - 1][1];
  const high = Math.max(Math.min(longest, low + 2.5 * ((gpu.p95_ns ?? 0) - low)), histogram[0][1], low + 1);
  /* A bin narrower than a bucket would show a fraction of a frame. */
  const binCount = Math.min(Math.max(Math.round((high - low) / (histogram[0][1] - low || 1)), 1), 40);
  const bins = Array(binCount).fill(0), width = (high - low) / binCount;
  /* Each bucket's frames are spread over the bins that it overlaps; the last bin takes all that is slower. */
  for (const [from, to, frames] of histogram) {
    const below = (/** @type {number} */ at) => Math.min(Math.max((at - from) / (to - from || 1), 0), 1);
    bins.forEach((_, index) => {
      const until = index === bins.length - 1 ? Infinity : low + (index + 1) * width;
      bins[index] += frames * (below(until) - below(low + index * width));
    });
  }
  const {plot, x, y} = chart('#histogram', {low, high, label: exactDuration},
                             {low: 0, high: Math.max(...bins) * 1.08, label: count, whole: true}, at => {
    const index = Math.floor((at - low) / width), from = low + index * width;
    const to = index === bins.length - 1 ? longest : from + width;
    return index in bins ? `${duration(from)} to ${duration(to)}: about ${count(Math.round(bins[index]))} frames` : '';
  });
  bins.forEach((frames, index) => {
    const height = frames > 0 ? Math.max(y(0) - y(frames), 1.5) : 0;
    plot.append(svg('rect', {class: 'column', x: x(low + index * width), y: y(0) - height, height,
                             width: Math.max(x(low + width) - x(low) - 1, 1)}));
  });
  find('#histogram small').textContent = high < longest ? 'GPU time; the last bar holds all slower frames' : 'frames by GPU time';
  let labelled = -Infinity;
  for (const [label, at] of Object.entries({p50: gpu.p50_ns, p95: gpu.p95_ns, p99: gpu.p99_ns})) {
    if (at === null || at > high || x(at) - labelled < 26) continue;
    labelled = x(at);
    plot.append(svg('line', {class: 'guide', x1: x(at), x2: x(at), y1: 12, y2: y(0)}),
                svg('text', {x: x(at), y: 8, 'text-anchor': 'middle'}, label));
  }
}

/** @type {(series: Series, at: number) => Maybe} */
const levelAt = (series, at) => (at < series.first ? null : series.max[bucketAt(series, at)] ?? series.last ?? null);

const memoryLines = report.memory.counters
  .flatMap(({series, name, peak_bytes}) => (series ? [{series, name, peak: peak_bytes}] : []))
  .map((line, index) => ({...line, colour: `hsl(${hue(index)} 62% 54%)`, shown: false}));

/* Hide at first the budget, which would flatten what is in use, and lines that would only cover an earlier one. */
memoryLines
  .filter(line => !line.name.includes('Memory budget:'))
  .filter((line, index, lines) => lines.findIndex(({series}) => `${series.max}` === `${line.series.max}`) === index)
  .slice(0, 6)
  .forEach(line => (line.shown = true));

function drawMemory() {
  const shown = memoryLines.filter(line => line.shown);
  const end = Math.max(report.memory.end_ns,
                       ...memoryLines.map(({series}) => series.first + series.max.length * series.step));
  const highest = Math.max(0, ...shown.map(line => line.peak));
  const {plot, x, y} = chart('#memory', {low: 0, high: end, label: exactDuration},
                             {low: 0, high: highest * 1.08, label: sizes(4), binary: true, whole: true}, at =>
    shown.map(({name, series}) => `${name}: ${size(levelAt(series, at))}`).join('\n'));
  for (const {series, colour} of shown) {
    const steps = points(series, [...series.max, series.last ?? null]).map(([ns, bytes], index) =>
      (index ? `H${x(ns)}V${y(bytes)}` : `M${x(ns)},${y(bytes)}`));
    plot.append(svg('path', {class: 'trace', style: `stroke:${colour}`, d: `${steps.join('')}H${x(end)}`}));
  }
  find('#memory nav').replaceChildren(...memoryLines.map(line => button(() => {
    line.shown = !line.shown;
    drawMemory();
  }, {'aria-pressed': line.shown}, swatch(line.colour), `${line.name} `, html('small', {}, size(line.peak)))));
}

/* ---- The flame chart ---- */

/** @type {(scope: Scope) => string} */
const pathOf = scope => (scope.parent === null ? '' : `${pathOf(report.scopes[scope.parent])} / `) + scope.name;

/* What lies inside a pass has its hue. A scope around nearly the whole frame is no pass, and stays grey. */
const scopeColours = (() => {
  /** @type {Maybe[]} */
  const hues = [];
  let passes = 0;
  report.scopes.forEach(({parent, share}, index) => {
    const isWrapper = (share ?? 1) > 0.85 && report.scopes[index + 1]?.parent === index;
    hues.push((parent === null ? null : hues[parent]) ?? (isWrapper ? null : hue(passes++)));
  });
  return hues.map(value => (value === null ? 'var(--line)' : `hsl(${value} var(--flame))`));
})();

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

/** @type {{frame: WorstFrame | null, zoom: Span | null}} */
const flame = {frame: null, zoom: null};

/** @param {WorstFrame | null} frame  null for the typical one */
function showFrame(frame) {
  Object.assign(flame, {frame, zoom: null});
  drawFlame();
}

function describeFrame() {
  const {frame} = flame;
  if (!frame) return 'Each scope that runs in most frames, at its median or else its mean, side by side.';
  const causes = frame.causes.flatMap(({scope, excess_ns}) =>
    (scope === null ? [] : [`${pathOf(report.scopes[scope])} +${duration(excess_ns)}`]));
  return (causes.length ? `Slower than usual: ${causes.join(', ')}.` : 'No timed scope stands out.') +
    (frame.spans_left_out ? ` ${count(frame.spans_left_out)} short or untimed scopes are not drawn.` : '');
}

/**
 * The spans of one queue, a row a level. One that overlaps its neighbour goes a row further down.
 * @param {Span[]} spans
 * @param {(ns: number) => number} x  in percent
 */
function drawLane(spans, x) {
  const lane = html('div', {class: 'lane'});
  const top = Math.min(...spans.map(([index]) => report.scopes[index].depth));
  /** @type {number[]} */
  const rowEnds = [];
  for (const span of spans) {
    const [index, begin, length] = span, scope = report.scopes[index];
    let level = scope.depth - top;
    while (begin + 1 < rowEnds[level]) level++;
    rowEnds[level] = begin + length;
    const left = Math.max(x(begin), 0), width = Math.min(x(begin + length), 100) - left;
    if (width <= 0) continue;
    const time = duration(flame.frame ? length : typicalTime(scope));
    const bar = button(() => {
      flame.zoom = span;
      drawFlame();
    }, {class: width < 0.4 ? 'thin' : '',
        style: `left:${left}%;width:${width}%;top:${level * 26}px;background:${scopeColours[index]}`},
       width > 9 ? `${scope.name} · ${time}` : width > 2.5 ? scope.name : '');
    addTip(bar, () =>
      `${pathOf(scope)}: ${time}\nper frame: p50 ${duration(scope.p50_ns)}, p99 ${duration(scope.p99_ns)}`);
    lane.append(bar);
  }
  lane.style.height = `${rowEnds.length * 26}px`;
  return lane;
}

function drawFlame() {
  const spans = flame.frame?.spans ?? typicalSpans();
  const whole = Math.max(1, flame.frame?.duration_ns ?? 0, ...spans.map(([, begin, length]) => begin + length));
  const [, low, length] = flame.zoom ?? [0, 0, whole];
  const x = (/** @type {number} */ ns) => ((ns - low) / length) * 100;
  find('#flame').hidden = false;
  find('#tip').hidden = true;
  find('#flame nav').replaceChildren(...[null, ...report.worst_frames].map(frame =>
    button(() => showFrame(frame), {'aria-pressed': frame === flame.frame},
           frame ? `Frame ${count(frame.id)} · ${duration(frame.duration_ns)}` : 'Typical frame')));
  const marks = ticks({low, high: low + length, label: exactDuration, whole: true}, find('.ruler').clientWidth / 90);
  find('.ruler').replaceChildren(...marks.filter(at => x(at) < 94).map(at =>
    html('span', {style: `left:${x(at)}%`}, exactDuration(at))));
  const queues = [...new Set(spans.map(([index]) => report.scopes[index].queue))];
  find('.flames').replaceChildren(...queues.flatMap(queue =>
    [html('h3', {}, queue), drawLane(spans.filter(([index]) => report.scopes[index].queue === queue), x)]));
  find('#flame footer p').textContent = describeFrame();
  Object.assign(find('#flame footer button'), {hidden: !flame.zoom, onclick: () => showFrame(flame.frame)});
}

/* ---- The table of scopes ---- */

/**
 * @typedef {'mean_ns' | 'p50_ns' | 'p95_ns' | 'p99_ns' | 'max_ns' | 'self_ns' | 'calls_per_frame' | 'samples' |
 *     'share'} Key
 */

/**
 * A time, over its 95% interval if it is an estimate.
 * @type {(ns: Maybe, low: Maybe, high: Maybe) => Node}
 */
const estimate = (ns, low, high) => html('span', {}, duration(ns),
  low === high ? '' : html('small', {class: 'interval', title: '95% interval'}, `${duration(low)} to ${duration(high)}`));

/** @type {[title: string, key: Key, show: (value: any, scope: Scope) => Node | string][]} */
const columns = [
  ['Mean', 'mean_ns', (ns, scope) => estimate(ns, scope.mean_low_ns, scope.mean_high_ns)],
  ['p50', 'p50_ns', duration], ['p95', 'p95_ns', duration],
  ['p99', 'p99_ns', duration], ['Max', 'max_ns', duration],
  ['Self', 'self_ns', (ns, scope) => (scope.self_estimated ? '~' : '') + duration(ns)],
  ['Calls', 'calls_per_frame', rate], ['Samples', 'samples', count], ['Share of frame', 'share', meter],
];

/** @type {{order: Key | null, filter: string, folded: Set<number>}} */
const table = {order: null, filter: '', folded: new Set()};

/** @type {(scope: Scope) => boolean} */
const isFoldedAway = ({parent}) => parent !== null && (table.folded.has(parent) || isFoldedAway(report.scopes[parent]));

/** @type {(scope: Scope, above: Scope) => string} */
const queueMark = (scope, above) => (scope.queue === above.queue ? '' : ` [${scope.queue}]`);

/** @param {number} index */
function pathCell(index) {
  const scope = report.scopes[index];
  return html('span', {title: pathOf(scope)}, swatch(scopeColours[index]), pathOf(scope),
              queueMark(scope, report.scopes[0]));
}

/** @param {number} index */
function treeCell(index) {
  const scope = report.scopes[index], open = !table.folded.has(index);
  const fold = report.scopes[index + 1]?.parent !== index ? html('span', {class: 'fold'}) : button(() => {
    if (!table.folded.delete(index)) table.folded.add(index);
    drawTable();
  }, {class: 'fold', 'aria-expanded': open}, open ? '▾' : '▸');
  return html('span', {style: `padding-left:${scope.depth * 16}px`, title: scope.name}, fold,
              swatch(scopeColours[index]), scope.name, queueMark(scope, report.scopes[scope.parent ?? 0]),
              scope.side_work_runs && !scope.depth ? ` (${scope.side_work_runs < scope.frames ? 'partly ' : ''}side work)` : '');
}

function drawTable() {
  const {order, filter} = table, flat = order !== null || filter !== '';
  const header = (/** @type {string} */ title, /** @type {Key | null} */ key) =>
    html('th', key && key === order ? {'aria-sort': 'descending'} : {}, button(() => {
      table.order = key === order ? null : key;
      drawTable();
    }, {}, title));
  const rows = report.scopes.map((scope, index) => ({scope, index}))
    .filter(({scope}) => (flat ? pathOf(scope).toLowerCase().includes(filter) : !isFoldedAway(scope)));
  if (order) rows.sort((a, b) => (b.scope[order] ?? -1) - (a.scope[order] ?? -1));
  find('#scopes').hidden = false;
  find('#scopes thead tr').replaceChildren(header('Scope', null), ...columns.map(([title, key]) => header(title, key)));
  find('#scopes tbody').replaceChildren(...rows.map(({scope, index}) => row([
    flat ? pathCell(index) : treeCell(index),
    ...columns.map(([, key, show]) => show(scope[key], scope)),
  ])));
  find('#scopes small').textContent =
    `time in a frame that runs it; percentiles within ${percent(report.percentile_error)}` +
    (report.scopes_left_out ? `; the smallest ${count(report.scopes_left_out)} are left out` : '');
}

/* ---- The page ---- */

/**
 * @param {string} section
 * @param {string} holder
 * @param {HTMLElement[]} items  the section stays hidden without any
 */
function list(section, holder, items) {
  find(section).hidden = !items.length;
  find(`${section} ${holder}`).replaceChildren(...items);
}

const sides = {cpu: 'CPU', gpu: 'GPU', present: 'Display'};

/** @type {(text: string, remark: string) => Node} */
const withRemark = (text, remark) => html('span', {title: `${text} ${remark}`.trim()}, text, remark && html('small', {}, remark));

function drawPacing() {
  const {time} = report.frames, {hitches, bound_times: times} = report;
  list('#hitches', 'tbody', hitches.map(hitch =>
    row([hitch.cause, count(hitch.frame), duration(hitch.duration_ns), duration(hitch.usual_ns)])));
  find('#hitches small').textContent =
    time.hitches > hitches.length ? `the ${hitches.length} longest of ${count(time.hitches)}` : '';
  list('#bound', 'tbody', Object.entries(report.bound ? sides : {}).map(([side, name]) =>
    row([name, duration(times[`${side}_ns`] ?? null), duration(times[`${side}_headroom_ns`] ?? null),
         meter(report.bound_frames[side] / time.samples)])));
  const share = (/** @type {number} */ ns) => Math.min(ns / (time.mean_ns || Infinity), 1);
  list('#gaps', 'tbody', report.gaps.filter(gap => share(gap.per_frame_ns) >= 0.005).map(gap =>
    row([`${gap.queue}: ${gap.text}`, duration(gap.per_frame_ns), meter(share(gap.per_frame_ns))])));
  list('#cpu-scopes', 'tbody', report.cpu_scopes.map(scope => row([
    html('span', {style: `padding-left:${scope.depth * 16}px`}, withRemark(scope.name, scope.depth ? '' : scope.thread ?? '')),
    ...[scope.mean_ns, scope.p50_ns, scope.p95_ns, scope.p99_ns, scope.max_ns, scope.self_ns, scope.total_ns].map(duration),
    count(scope.samples),
  ])));
}

function drawDetails() {
  /** @type {(scope: Scope, key: string) => boolean} */
  const isWorthShowing = ({details}, key) => (key === 'value' ? key in details : Boolean(details[key]));
  const keys = ['value', 'draws', 'dispatches', 'barriers', 'vertices', 'primitives', 'fragment_invocations',
                'compute_invocations'].filter(key => report.scopes.some(scope => isWorthShowing(scope, key)));
  const figure = (/** @type {number | undefined} */ value) => (value === undefined ? '–' : value < 0 ? count(value) : rate(value));
  find('#details thead tr').replaceChildren(...['scope', ...keys].map(key =>
    html('th', {}, key[0].toUpperCase() + key.slice(1).replace('_', ' '))));
  list('#details', 'tbody', report.scopes.flatMap((scope, index) => (keys.some(key => isWorthShowing(scope, key))
    ? [row([pathCell(index), ...keys.map(key => figure(scope.details[key]))])] : [])));
}

function drawPipelines() {
  const creation = report.pipeline_creation, known = (/** @type {Maybe} */ value) => (value === null ? '–' : count(value));
  /** @type {(name: string, variant: Variant) => Node} */
  const nameCell = (name, {generated_name, statistics}) => withRemark(name, [
    generated_name === name ? null : generated_name,
    ...statistics.map(({shader, name, value}, index) =>
      `${shader === statistics[index - 1]?.shader ? '' : `${shader}: `}${name} ${count(value)}`),
  ].filter(Boolean).join(', '));
  list('#pipelines', 'tbody', report.pipelines.map(each => row([
    nameCell(each.name, each), (each.estimated && each.total_ns !== null ? '~' : '') + duration(each.total_ns),
    count(each.calls), duration(each.total_ns && each.total_ns / each.calls), duration(each.creation_ns), meter(each.share),
  ])));
  list('#creations', 'tbody', creation.pipelines.map(each => row([
    nameCell(each.debug_names[0] ?? each.generated_name, each), known(each.creations), known(each.cache_hits),
    duration(each.creation_ns),
  ])));
  find('#creations small').textContent = `${known(creation.creations)} in ${duration(creation.creation_ns)} in all`;
}

/**
 * @param {string} section
 * @param {Contents} contents
 * @param {string} about
 * @param {number | null} whole  what they are shares of; null for what grew
 */
function drawContents(section, {groups, groups_left_out}, about, whole) {
  const hasHeaps = groups.some(group => group.heap !== groups[0].heap), sign = whole === null ? '+' : '';
  list(section, 'tbody', groups.map(group => row([
    withRemark(group.name ?? (group.memory_name ? `(in ${group.memory_name})` : `(${group.kind === 'unbound' ? 'unbound' : 'unnamed'})`),
               group.aliased_bytes > 0 ? `and ${size(group.aliased_bytes)} aliased` : ''),
    group.kind + (hasHeaps && group.heap !== null ? `, heap ${group.heap}` : ''),
    (group.count < 0 ? '' : sign) + count(group.count), sign + size(group.size_bytes),
    ...(whole === null ? [] : [meter(group.size_bytes / whole)]),
  ])));
  find(`${section} h2 small`).textContent = about + (groups_left_out ? `; the smallest ${count(groups_left_out)} are left out` : '');
}

function drawMemoryTables() {
  const {peak, growth, budgets, largest_allocations} = report.memory;
  if (peak) {
    drawContents('#peak', peak, `${size(peak.listed_bytes)}${peak.frame ? ` in frame ${count(peak.frame)}` : ''}, ` +
      `${duration(peak.time_ns)} into the capture` +
      (peak.size_bytes > peak.listed_bytes ? `; it reached ${size(peak.size_bytes)} while events were lost` : ''), peak.listed_bytes);
  }
  if (growth) {
    drawContents('#growth', growth, `${size(growth.first_bytes)} in all after frame ${count(growth.first_frame)}, ` +
      `and ${size(growth.last_bytes)} after frame ${count(growth.last_frame)}`, null);
  }
  list('#budgets', 'tbody', budgets.map(heap =>
    row([heap.name, size(heap.used_bytes), size(heap.budget_bytes), meter(heap.share)])));
  list('#allocations', 'tbody', largest_allocations.map(({name, origin, freed, size_bytes}) =>
    row([name || '(unnamed)', origin, freed ? 'freed' : 'live', size(size_bytes)])));
}

function drawSummary() {
  const {capture, frames, overhead, whole_run: run} = report, {gpu, time} = frames;
  const name = capture.path.replace(/.*[\\/]/, '');
  document.title = `${name} · gpulap`;
  find('#title').textContent = name;
  find('#subtitle').textContent = [
    capture.process_name, capture.device_name,
    frames.count ? `frames ${count(frames.first_id ?? 0)} to ${count(frames.last_id ?? 0)}` : 'no frames',
  ].filter(Boolean).join(' · ');
  list('#verdict', 'div', report.verdict.map(sentence => html('p', {}, sentence)));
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
  const notes = [overhead.warning ?? [], report.notes.map(note => note.message)].flat();
  list('#notes', 'ul', notes.map(note => html('li', {}, note)));
  list('#whole-run', 'tbody', (run?.scopes ?? []).map(({scope, gpu_ns, gpu_low_ns, gpu_high_ns, calls, call_ns, share}) =>
    row([pathCell(scope), estimate(gpu_ns, gpu_low_ns, gpu_high_ns), count(calls), duration(call_ns), meter(share)])));
  list('#queues', 'tbody', report.queues.map(queue =>
    row([queue.name, duration(queue.busy_ns), duration(queue.idle_ns), meter(queue.busy_share)])));
  list('#cpu', 'tbody', report.cpu_categories.map(({category, self_ns, self_ns_per_frame, share}) =>
    row([category || '(none)', duration(self_ns_per_frame), duration(self_ns), meter(share)])));
}

function drawHang() {
  list('#hang', 'tbody', (report.hang?.lines ?? []).map(({kind, text, state, depth, file, line}) => state
    ? html('tr', {class: state === 'suspect' ? 'suspect' : ''}, html('td', {}, state),
      html('td', {}, '\u2003'.repeat(depth ?? 0) + text), html('td', {}, file ? `${file}:${line}` : ''))
    : html('tr', {class: kind}, html('td', {colspan: 3}, text))));
}

function drawCharts() {
  if (report.frames.gpu.samples || report.frames.time.samples) drawFrameTimes();
  if (report.frames.gpu.samples) [drawHistogram, drawFlame].forEach(draw => draw());
  if (memoryLines.length) drawMemory();
}

[drawSummary, drawHang, drawPacing, drawDetails, drawPipelines, drawMemoryTables].forEach(draw => draw());
if (report.scopes.length) drawTable();
drawCharts();
addEventListener('resize', drawCharts);
find('#scopes input').oninput = event => {
  table.filter = /** @type {HTMLInputElement} */ (event.target).value.trim().toLowerCase();
  drawTable();
};
