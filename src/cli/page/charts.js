/* Axes, lines and histograms, and the mouse and the keys on a chart whose axis is of frames. */

/** @typedef {{low: number, high: number, label: (value: number) => string, whole?: boolean, binary?: boolean}} Axis */
/** @typedef {ReturnType<typeof chart>} Chart */

const CHART_LEFT = 58, CHART_TOP = 14;
const NEAR_PIXELS = 8;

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
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, index) => (first + index) * step + 0);
}

/** @type {(range: Interval) => Axis} */
const frameAxis = ([first, last]) => ({low: first - 0.5, high: last + 0.5, label: count, whole: true});

/**
 * Draws the axes of a chart into its holder, which must be in sight, and returns it with its scales.
 * @param {string} selector
 * @param {Axis} across
 * @param {Axis} up
 * @param {number} bottom
 */
function chart(selector, across, up, bottom) {
  const holder = find(selector), width = holder.clientWidth - 10 - CHART_LEFT, span = across.high - across.low || 1;
  const x = (/** @type {number} */ at) => CHART_LEFT + clamp((at - across.low) / span, 0, 1) * width;
  const y = (/** @type {number} */ at) => bottom - Math.min(at / (up.high || 1), 1) * (bottom - CHART_TOP);
  const valueAt = (/** @type {number} */ pixel) => across.low + ((pixel - CHART_LEFT) / width) * span;
  const plot = svg('svg', {width: '100%', height: bottom + 24});
  for (const at of ticks(up, bottom / 26))
    plot.append(svg('line', {class: 'grid', x1: CHART_LEFT, x2: CHART_LEFT + width, y1: y(at), y2: y(at)}),
                svg('text', {x: CHART_LEFT - 8, y: y(at) + 4, 'text-anchor': 'end'}, up.label(at)));
  for (const at of ticks(across, width / 70))
    plot.append(svg('text', {x: x(at), y: bottom + 21, 'text-anchor': 'middle'}, across.label(at)));
  holder.replaceChildren(plot);
  return {holder, plot, x, y, valueAt, bottom, top: up.high};
}

/** @type {(holder: HTMLElement, event: MouseEvent) => [number, number]} */
function pointerIn(holder, event) {
  const box = holder.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

/** @type {(chart: Chart, describe: (value: number) => string) => void} */
function addTips({holder, valueAt}, describe) {
  holder.onpointermove = event => showTip(describe(valueAt(pointerIn(holder, event)[0])), event.clientX, event.clientY);
  holder.onpointerleave = hideTip;
}

/**
 * Calls `select` with the two ends of a drag across an element, in its pixels, and shows that drag meanwhile.
 * @param {HTMLElement} holder
 * @param {(from: number, to: number) => void} select
 */
function addDragging(holder, select) {
  holder.onpointerdown = down => {
    if (down.button) return;
    const from = pointerIn(holder, down)[0], band = html('div', {class: 'selection'}), listening = new AbortController();
    const ends = (/** @type {MouseEvent} */ event) =>
      [from, clamp(pointerIn(holder, event)[0], 0, holder.clientWidth)].sort((a, b) => a - b);
    const stop = () => (listening.abort(), band.remove());
    addEventListener('pointermove', event => {
      const [left, right] = ends(event);
      if (right - left > 4) holder.append(fill(band, {style: `left:${left}px;width:${right - left}px`}, []));
    }, {signal: listening.signal});
    addEventListener('pointerup', event => {
      const [left, right] = ends(event);
      stop();
      if (right - left <= 4) return;
      /* The browser follows a drag with a click. */
      const swallow = (/** @type {Event} */ click) => click.stopPropagation();
      addEventListener('click', swallow, true);
      setTimeout(() => removeEventListener('click', swallow, true));
      select(left, right);
    }, {signal: listening.signal});
    addEventListener('pointercancel', stop, {signal: listening.signal});
    addEventListener('keydown', event => event.key === 'Escape' && stop(), {signal: listening.signal});
  };
}

/* ---- Times by frame ---- */

/** @type {(series: {first: number, step: number}, at: number) => number} */
const bucketAt = (series, at) => Math.floor((at - series.first) / series.step);

/**
 * The slowest frame of each bucket.
 * @type {(series: Series) => [id: number, ns: number][]}
 */
const peaksOf = series => series.max.flatMap((ns, index) => (ns === null ? [] : [[series.max_at[index] ?? 0, ns]]));

/**
 * One slow frame would flatten all the others, so an axis stops short of far outliers unless the view says otherwise.
 * @type {(longest: number, p95: Maybe) => Axis}
 */
const timeAxis = (longest, p95) =>
  ({low: 0, high: (view.get('height') === 'full' ? longest : Math.min(longest, 3 * (p95 ?? longest))) * 1.08, label: exactDuration});

/**
 * The mean as a line, in a band from the least to the greatest, with an arrow wherever that is off the chart.
 * @type {(chart: Chart, series: Series, kind: string) => void}
 */
function drawSeries({plot, x, y, top}, series, kind) {
  const place = (/** @type {Maybe[]} */ values) => values.flatMap((ns, index) =>
    (ns === null ? [] : [`${x(series.first + (index + 0.5) * series.step - 0.5)},${y(ns)}`]));
  const peaks = peaksOf(series), means = place(series.mean);
  const arrows = peaks.filter(([, ns]) => ns > top).map(([id]) => `M${x(id)},${CHART_TOP - 11}l4,6h-8z`);
  plot.append(svg('g', {class: kind},
    svg('polygon', {class: 'band', points: [...peaks.map(([id, ns]) => `${x(id)},${y(ns)}`), ...place(series.min).reverse()].join(' ')}),
    svg('polyline', {class: means.length === 1 ? 'trace lone' : 'trace', points: (means.length === 1 ? [...means, ...means] : means).join(' ')}),
    svg('path', {class: 'cut', d: arrows.join('')})));
}

/** @type {(series: Series, id: number, title: string) => string} */
function describeBucket(series, id, title) {
  const index = bucketAt(series, id), first = series.first + index * series.step, mean = series.mean[index] ?? null;
  if (mean === null) return '';
  if (series.step === 1 || series.max_at[index] === id) return `${title}: ${duration(series.max[index])}`;
  return `${title} in ${framesText([first, first + series.step - 1])}: mean ${duration(mean)}, longest ${duration(series.max[index])}`;
}

/**
 * The frame of the point nearest to the pointer, if that is near.
 * @type {(chart: Chart, points: [id: number, ns: number][], pointer: [number, number]) => number | undefined}
 */
function nearestFrame({x, y}, points, [pointerX, pointerY]) {
  let nearest, least = NEAR_PIXELS;
  for (const [id, ns] of points) {
    const distance = Math.hypot(x(id) - pointerX, y(ns) - Math.max(pointerY, CHART_TOP));
    if (distance < least) [nearest, least] = [id, distance];
  }
  return nearest;
}

/**
 * Beside no point, the slowest frame within a few pixels, if that stands out. So a click anywhere on a spike finds it.
 * @type {(chart: Chart, series: Series, pointer: [number, number]) => number | undefined}
 */
function nearestSpike({x, y}, series, [pointerX, pointerY]) {
  const near = peaksOf(series).filter(([id]) => Math.abs(x(id) - pointerX) <= 3).sort((a, b) => b[1] - a[1]);
  return near.length > 1 && y(near[0][1]) < pointerY ? near[0][0] : undefined;
}

/* ---- The mouse and the keys ---- */

/** Where the keys are on the frames, and where a selection with Shift began. All charts share it. */
const cursor = /** @type {{id: Maybe, anchor: Maybe}} */ ({id: null, anchor: null});

/** @type {Map<HTMLElement, () => void>} by chart, what moves its line to the frame that is open */
const frameMarkers = new Map();

/**
 * @typedef {object} FrameActions
 * @property {Interval} range
 * @property {(pointer: [number, number]) => number | undefined} snap  to a frame that the pointer is meant for
 * @property {(id: number) => string} describe
 * @property {(id: number) => void} open
 * @property {number[]} [marks]  frames that N and P jump to, in order
 */

/** @type {(chart: Chart, actions: FrameActions, event: KeyboardEvent) => void} */
function pressOnFrames(chart, actions, event) {
  const [first, last] = actions.range, at = clamp(cursor.id ?? Number(view.get('frame') ?? first), first, last);
  const leap = Math.ceil((last - first) / 20), marks = actions.marks ?? [];
  const target = {
    ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - leap, PageDown: at + leap, Home: first, End: last,
    n: marks.find(id => id > at) ?? at, p: marks.filter(id => id < at).pop() ?? at,
  }[event.key];
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (target !== undefined) {
    Object.assign(cursor, {anchor: event.shiftKey && isServed ? cursor.anchor ?? at : null, id: clamp(target, first, last)});
    drawCursor(chart, actions);
  } else if (event.key === 'Enter') {
    const {anchor} = cursor;
    Object.assign(cursor, {anchor: null, id: at});
    if (anchor === null) actions.open(at);
    else showRange([Math.min(anchor, at), Math.max(anchor, at)]);
  } else {
    return;
  }
  event.preventDefault();
}

/** @type {(chart: Chart, actions: FrameActions) => void} */
function drawCursor({holder, x}, {range, describe}) {
  holder.querySelector('.selection')?.remove();
  if (cursor.id === null || !holder.matches(':focus-visible')) return;
  const id = clamp(cursor.id, ...range), ends = [x(id), x(cursor.anchor ?? id)], box = holder.getBoundingClientRect();
  const text = joined([`Frame ${count(id)}`, describe(id)], '\n');
  holder.append(html('div', {class: 'selection', style: `left:${Math.min(...ends)}px;width:${Math.abs(ends[0] - ends[1])}px`}));
  fill(holder, {'aria-valuenow': id, 'aria-valuetext': text}, []);
  showTip(text, box.left + x(id), box.top);
}

/** @type {(chart: Chart, actions: FrameActions) => void} */
function addFrameActions(chart, actions) {
  const {holder, plot, x, valueAt, bottom} = chart, [first, last] = actions.range;
  const frameAt = (/** @type {number} */ pixel) => clamp(Math.round(valueAt(pixel)), first, last);
  const pick = (/** @type {MouseEvent} */ event) => actions.snap(pointerIn(holder, event)) ?? frameAt(pointerIn(holder, event)[0]);
  const line = svg('path', {class: 'open'});
  const markOpenFrame = () => {
    const id = Number(view.get('frame') ?? NaN);
    line.setAttribute('d', id >= first && id <= last ? `M${x(id)},0V${bottom}` : '');
  };
  plot.prepend(line);
  frameMarkers.set(holder, markOpenFrame);
  markOpenFrame();
  fill(holder, {tabindex: 0, role: 'slider', 'aria-valuemin': first, 'aria-valuemax': last, 'aria-valuenow': first}, []);
  holder.onpointermove = event =>
    showTip(joined([`Frame ${count(pick(event))}`, actions.describe(pick(event))], '\n'), event.clientX, event.clientY);
  holder.onpointerleave = hideTip;
  holder.onclick = event => actions.open((cursor.id = pick(event)));
  holder.onkeydown = event => pressOnFrames(chart, actions, event);
  holder.onblur = () => (hideTip(), drawCursor(chart, actions));
  if (isServed) addDragging(holder, (from, to) => showRange([frameAt(from), frameAt(to)]));
  drawCursor(chart, actions);
}

/* ---- Histograms ---- */

/**
 * Returns whether the last bar holds all slower frames.
 * @type {(selector: string, histogram: Histogram, times: Times | undefined, bottom: number) => boolean}
 */
function drawHistogram(selector, histogram, times, bottom) {
  const low = histogram[0][0], longest = histogram[histogram.length - 1][1];
  const reach = view.get('height') === 'full' ? longest : low + 2.5 * ((times?.p95_ns ?? longest) - low);
  const high = Math.max(Math.min(longest, reach), histogram[0][1], low + 1);
  /* A bin narrower than a bucket would show a fraction of a frame. */
  const binCount = clamp(Math.round((high - low) / (histogram[0][1] - low || 1)), 1, 40);
  const bins = Array(binCount).fill(0), width = (high - low) / binCount;
  /* Each bucket's frames are spread over the bins that it overlaps; the last bin takes all that is slower. */
  for (const [from, to, frames] of histogram) {
    const below = (/** @type {number} */ at) => clamp((at - from) / (to - from || 1), 0, 1);
    bins.forEach((_, index) => {
      const until = index === bins.length - 1 ? Infinity : low + (index + 1) * width;
      bins[index] += frames * (below(until) - below(low + index * width));
    });
  }
  const drawn = chart(selector, {low, high, label: exactDuration}, {low: 0, high: greatest(bins) * 1.08, label: count, whole: true}, bottom);
  const {plot, x, y} = drawn;
  addTips(drawn, at => {
    const index = Math.floor((at - low) / width), from = low + index * width;
    const to = index === bins.length - 1 ? longest : from + width;
    return index in bins ? `${duration(from)} to ${duration(to)}: about ${count(Math.round(bins[index]))} frames` : '';
  });
  bins.forEach((frames, index) => {
    const height = frames > 0 ? Math.max(y(0) - y(frames), 1.5) : 0;
    plot.append(svg('rect', {class: 'column', x: x(low + index * width), y: y(0) - height, height,
                             width: Math.max(x(low + width) - x(low) - 1, 1)}));
  });
  let labelled = -Infinity;
  for (const [label, at] of Object.entries(times ? {p50: times.p50_ns, p95: times.p95_ns, p99: times.p99_ns} : {})) {
    if (at === null || at > high || x(at) - labelled < 26) continue;
    labelled = x(at);
    plot.append(svg('line', {class: 'guide', x1: x(at), x2: x(at), y1: 12, y2: y(0)}),
                svg('text', {x: x(at), y: 8, 'text-anchor': 'middle'}, label));
  }
  return high < longest;
}
