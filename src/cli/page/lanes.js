/* Draws threads and queues as lanes of bars on one ruler, with zooming. */

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {string} tip
 * @property {number} begin
 * @property {number} end
 * @property {number} depth
 * @property {string} colour
 * @property {string} [time]  as it is shown, if that is not the bar's length
 * @property {string} [kind]  a class
 * @property {{scope: string, queue: string | null}} [history]
 */
/** @typedef {{title: string, bars: Bar[]}} Lane  a bar comes after the one that it is in */

const ROW_PIXELS = 24, LEAST_BAR_PIXELS = 3, MOST_RUN_PIXELS = 60;

/**
 * A row for each depth. A bar that overlaps its neighbour goes a row further down.
 * @param {Bar[]} bars
 */
function sortIntoRows(bars) {
  /** @type {Bar[][]} */
  const rows = [];
  for (const bar of [...bars].sort((a, b) => a.depth - b.depth || a.begin - b.begin)) {
    let level = bar.depth;
    while (rows[level] && bar.begin + 1 < rows[level][rows[level].length - 1].end) level++;
    (rows[level] ??= []).push(bar);
  }
  return rows.filter(Boolean);
}

/**
 * Joins neighbours that are too thin to tell apart, which bounds the bars of a row by its width.
 * @type {(row: Bar[], pixelNs: number) => Bar[]}
 */
function joinThinBars(row, pixelNs) {
  /** @type {Bar[][]} */
  const runs = [];
  const isThin = (/** @type {Bar} */ bar) => bar.end - bar.begin < LEAST_BAR_PIXELS * pixelNs;
  for (const bar of row) {
    const run = runs[runs.length - 1], last = run?.[run.length - 1];
    const fits = last && bar.begin - last.end < LEAST_BAR_PIXELS * pixelNs && bar.end - run[0].begin < MOST_RUN_PIXELS * pixelNs;
    if (fits && isThin(bar) && isThin(last)) run.push(bar);
    else runs.push([bar]);
  }
  return runs.map(run => (run.length === 1 ? run[0] : {
    ...run[0], end: run[run.length - 1].end, label: '', kind: `${run[0].kind ?? ''} many`, history: undefined,
    tip: `${count(run.length)} short ones, from ${run[0].label} to ${run[run.length - 1].label}`,
  }));
}

/** @type {(begin: number, end: number) => string} */
const zoomText = (begin, end) => `${Math.floor(Math.max(begin, 0))}:${Math.max(Math.ceil(end), Math.floor(Math.max(begin, 0)) + 1)}`;

/** @type {(bar: Bar, key: string, top: number, shown: Interval, width: number) => HTMLElement} */
function drawBar(bar, key, top, [low, high], width) {
  const [left, right] = [bar.begin, bar.end].map(ns => clamp((ns - low) / (high - low), 0, 1));
  const pixels = (right - left) * width, time = bar.time ?? duration(bar.end - bar.begin);
  const open = () => changeView({zoom: zoomText(bar.begin, bar.end), ...(isServed && bar.history && {...bar.history, memory: null})});
  const element = item(key, open, {
    class: `${bar.kind ?? ''} ${pixels < 5 ? 'thin' : ''}`, 'aria-label': `${time}: ${bar.tip}`,
    style: `left:${left * 100}%;width:${(right - left) * 100}%;top:${top}px;background-color:${bar.colour}`,
  }, pixels < 30 ? '' : nameText(bar.label, pixels > 110), pixels > 7 * bar.label.length + 80 ? ` · ${time}` : '');
  element.onpointermove = event => showTip(`${time}: ${bar.tip}`, event.clientX, event.clientY);
  element.onfocus = () => {
    const box = element.getBoundingClientRect();
    if (element.matches(':focus-visible')) showTip(`${time}: ${bar.tip}`, box.left, box.top + 12);
  };
  element.onpointerleave = element.onblur = hideTip;
  return element;
}

/** @type {(lane: Lane, shown: Interval, width: number) => HTMLElement[]} */
function drawLane({title, bars}, shown, width) {
  const [low, high] = shown, rows = sortIntoRows(bars);
  const elements = rows.flatMap((row, level) =>
    joinThinBars(row.filter(bar => bar.end > low && bar.begin < high), (high - low) / width)
      .map(bar => drawBar(bar, `${title} ${level} ${bar.begin}`, level * ROW_PIXELS, shown, width)));
  return [html('h3', {}, title), html('div', {class: 'lane', style: `height:${rows.length * ROW_PIXELS}px`}, ...elements)];
}

/**
 * The arrows move along a row, or to the nearest bar of the next.
 * @type {(from: HTMLElement, key: string) => HTMLElement | undefined}
 */
function barBeside(from, key) {
  const bars = findAll(find('.flames'), '.item'), own = from.getBoundingClientRect();
  if (key === 'ArrowLeft' || key === 'ArrowRight') return bars[bars.indexOf(from) + (key === 'ArrowLeft' ? -1 : 1)];
  const distance = (/** @type {HTMLElement} */ bar) => {
    const box = bar.getBoundingClientRect(), down = (box.top - own.top) * (key === 'ArrowDown' ? 1 : -1);
    return down > 0 ? down * 1e4 + Math.max(box.left - own.left, own.left + 1 - box.right, 0) : Infinity;
  };
  return bars.map(bar => ({bar, far: distance(bar)})).filter(({far}) => far < Infinity).sort((a, b) => a.far - b.far)[0]?.bar;
}

/**
 * @param {Lane[]} lanes
 * @param {number} length
 * @param {Maybe[]} guides  times to mark with a line
 */
function drawLanes(lanes, length, guides) {
  const zoom = intervalIn('zoom'), holder = find('.flames'), width = holder.clientWidth || 1;
  const low = Math.min(zoom?.[0] ?? 0, length - 1), high = clamp(zoom?.[1] ?? length, low + 1, length);
  const place = (/** @type {number} */ ns) => `left:${((ns - low) / (high - low)) * 100}%`;
  const marks = ticks({low, high, label: exactDuration, whole: true}, width / 100).filter(at => (high - at) / (high - low) * width > 50);
  hideTip();
  find('.ruler').replaceChildren(...marks.map(at => html('span', {style: place(at)}, exactDuration(at))));
  redraw(holder, [html('div', {}, ...lanes.flatMap(lane => drawLane(lane, [low, high], width)),
                       ...guides.flatMap(at => (at !== null && at > low && at < high ? [html('i', {style: place(at)})] : [])))]);

  const zoomOut = () => changeView({zoom: null});
  fill(find('#flame footer button'), {'aria-disabled': !zoom}, []).onclick = zoomOut;
  const timeAt = (/** @type {number} */ pixel) => low + (pixel / width) * (high - low);
  addDragging(find('#flame .lanes'), (from, to) => changeView({zoom: zoomText(timeAt(from), timeAt(to))}));
  holder.onkeydown = event => {
    const from = /** @type {HTMLElement} */ (event.target);
    if (event.key === 'Escape' && zoom) zoomOut();
    else if (event.key.startsWith('Arrow') && !event.altKey) moveFocus(from, barBeside(from, event.key));
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
}
