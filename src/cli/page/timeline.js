/* The charts that share the axis of frames: their times, their hitches, and memory. */

/**
 * The whole capture, with the frames that the rest of the page covers.
 * @type {(overview: {time_series: Series, series: Series}, range: Interval) => void}
 */
function drawOverview({time_series, series}, range) {
  const shown = time_series.count.length ? time_series : series;
  const means = /** @type {number[]} */ (shown.mean.filter(ns => ns !== null)).sort((a, b) => a - b);
  const up = {low: 0, high: Math.min(greatest(shown.max), 3 * (means[Math.floor(means.length * 0.95)] ?? 0)), label: () => ''};
  find('#overview').hidden = false;
  const drawn = chart('#overview', frameAxis(range), up, 42), {plot, x, bottom} = drawn;
  const [first, last] = reportedFrames() ?? range;
  plot.prepend(svg('rect', {class: 'chosen', x: x(first - 0.5), width: Math.max(x(last + 0.5) - x(first - 0.5), 2), height: bottom}));
  plot.append(svg('text', {x: 0, y: 30}, 'All frames'));
  drawSeries(drawn, shown, shown === series ? '' : 'paced');
  addFrameActions(drawn, {
    range, snap: pointer => nearestFrame(drawn, peaksOf(shown), pointer) ?? nearestSpike(drawn, shown, pointer),
    describe: id => describeBucket(shown, id, shown === series ? 'GPU time' : 'Frame time'), open: goToFrame,
  });
}

/** @type {(id: number) => string} */
function describeHitch(id) {
  const hitch = report.hitches.find(({frame}) => frame === id), series = report.frames.hitch_series;
  return hitch ? `Hitch: ${hitch.cause}` : series.max_at[bucketAt(series, id)] === id ? 'A hitch' : '';
}

/** @param {Interval} range */
function drawFrameTimes(range) {
  const {frames} = report, longest = greatest([frames.gpu.max_ns, frames.time.max_ns]);
  const lines = [
    {title: 'GPU time', series: frames.series, times: frames.gpu, colour: '--accent', kind: ''},
    {title: report.whole_run ? 'Time from submit to submit' : 'Frame time', series: frames.time_series,
     times: frames.time, colour: '--second', kind: 'paced'},
  ].filter(line => line.times.samples);
  const up = timeAxis(longest, greatest(lines.map(line => line.times.p95_ns)));
  const drawn = chart('#frame-times .chart.times', frameAxis(range), up, 160), {plot, x, y, bottom} = drawn;
  for (const {series, kind} of lines) drawSeries(drawn, series, kind);
  const hitches = peaksOf(frames.hitch_series).map(([id]) => id);
  plot.append(svg('path', {class: 'hitch', d: hitches.map(id => `M${x(id)},${bottom + 2}v7`).join('')}),
              ...report.worst_frames.map(frame => svg('circle', {class: 'worst', cx: x(frame.id), cy: y(frame.duration_ns), r: 4.5})));

  addFrameActions(drawn, {
    range, marks: hitches,
    snap: pointer => (pointer[1] > bottom ? nearestFrame(drawn, hitches.map(id => [id, 0]), [pointer[0], bottom]) : undefined) ??
      nearestFrame(drawn, report.worst_frames.map(frame => [frame.id, frame.duration_ns]), pointer) ??
      nearestFrame(drawn, lines.flatMap(line => peaksOf(line.series)), pointer) ??
      lines.map(line => nearestSpike(drawn, line.series, pointer)).reverse().find(id => id !== undefined),
    describe: id => joined([...lines.map(({series, title}) => describeBucket(series, id, title)).reverse(), describeHitch(id),
                            canShowFrame(id) ? 'Click to look inside' : 'gpulap view can open it'], '\n'),
    open: id => canShowFrame(id) && goToFrame(id),
  });

  const isFull = view.get('height') === 'full', step = greatest(lines.map(line => line.series.step));
  find('#frame-times .legend').replaceChildren(
    ...lines.map(({title, colour}) => html('span', {}, swatch(`var(${colour})`), title)).reverse(),
    ...(hitches.length ? [html('span', {}, html('span', {class: 'swatch tick'}), 'Hitch')] : []),
    ...(report.worst_frames.length ? [html('span', {}, html('span', {class: 'swatch dot'}), 'Worst on the GPU')] : []));
  fill(find('#height'), {'aria-pressed': isFull}, []).onclick = () => changeView({height: isFull ? null : 'full'}, false);
  remark('#frame-times', isServed && 'drag to pick frames, click to open one', step > 1 && `mean and range of every ${count(step)} frames`,
         up.high < longest && `arrows mark what is over ${duration(up.high)}`);
}

/* ---- Memory ---- */

/** @type {(levels: Levels, at: number) => Maybe} */
const levelAt = (levels, at) => (at < levels.first ? null : levels.max[bucketAt(levels, at)] ?? levels.last);

/** @type {Map<string, boolean>} by name, the counters that the reader has switched on or off */
const chosenCounters = new Map();

/** @param {boolean} byFrame */
function listMemoryLines(byFrame) {
  const lines = report.memory.counters.flatMap(({name, peak_bytes, series, by_frame}) => {
    const levels = byFrame ? by_frame : series;
    return levels?.max.length ? [{name, peak: peak_bytes, levels}] : [];
  });
  /* Hide at first the budget, which would flatten what is in use, and lines that would only cover an earlier one. */
  const shapes = lines.map(line => `${line.levels.max}`);
  const usual = lines.filter((line, index) => !line.name.includes('Memory budget:') && shapes.indexOf(shapes[index]) === index).slice(0, 6);
  return lines.map((line, index) =>
    ({...line, colour: `hsl(${hue(index)} var(--stroke))`, isShown: chosenCounters.get(line.name) ?? usual.includes(line)}));
}

/**
 * The frames to look at for a frame that was picked: its own, or its whole bucket if the memory rose there.
 * @type {(levels: Levels | undefined, id: number) => Interval}
 */
function framesOfMoment(levels, id) {
  const first = levels ? levels.first + bucketAt(levels, id) * levels.step : id;
  const hasRisen = levels && (levelAt(levels, id) ?? 0) > (levelAt(levels, first - 1) ?? Infinity);
  return hasRisen ? [first, first + levels.step - 1] : [id, id];
}

/** @param {Interval | null} range  null for a capture without frames, whose axis is of time */
function drawMemory(range) {
  const lines = listMemoryLines(range !== null), shown = lines.filter(line => line.isShown);
  find('#memory').hidden = !lines.length;
  if (!lines.length) return;
  const across = range ? frameAxis(range) : {low: 0, high: report.memory.end_ns, label: exactDuration};
  const up = {low: 0, high: greatest(shown.map(line => greatest(line.levels.max))) * 1.08, label: sizes(4), binary: true, whole: true};
  const drawn = chart('#memory .chart', across, up, 110), {plot, x, y, valueAt} = drawn;
  for (const {levels, colour} of shown) {
    const steps = [...levels.max, levels.last].map((bytes, index) => {
      const at = x(levels.first + index * levels.step - 0.5);
      return index ? `H${at}V${y(bytes ?? 0)}` : `M${at},${y(bytes ?? 0)}`;
    });
    plot.append(svg('path', {class: 'trace', style: `stroke:${colour}`, d: `${steps.join('')}H${x(across.high)}`}));
  }
  const describe = (/** @type {number} */ at) => shown.map(({name, levels}) => `${name}: ${size(levelAt(levels, at))}`).join('\n');
  const main = (shown.find(line => line.name.endsWith('Device memory')) ?? shown[0])?.levels;
  /* A spike may be narrower than a pixel. */
  const snap = (/** @type {[number, number]} */ [pixel]) => {
    const here = Math.round(valueAt(pixel)), level = (/** @type {number} */ id) => (main && levelAt(main, id)) ?? 0;
    let highest = here;
    for (let id = Math.round(valueAt(pixel - 4)); main && id <= valueAt(pixel + 4); id += main.step)
      if (level(id) > level(highest) && level(id) > level(valueAt(pixel + 4) + main.step)) highest = id;
    return highest === here ? undefined : highest;
  };
  if (range)
    addFrameActions(drawn, {range, snap, describe, open: id => changeView({memory: framesOfMoment(main, id).join(':'), scope: null, queue: null})});
  else
    addTips(drawn, describe);
  redraw(find('#memory nav'), lines.map(line => button(line.name, () => {
    chosenCounters.set(line.name, !line.isShown);
    drawMemory(range);
  }, {'aria-pressed': line.isShown}, swatch(line.colour), `${line.name} `, html('small', {}, size(line.peak)))));
  remark('#memory', isServed && range && 'click to list what was alive', `with each counter's peak ${memoryExtent()}`);
}

const memoryExtent = () => (isServed ? 'in these frames' : 'over the whole capture');

function drawTimeline() {
  const range = reportedFrames(), {gpu, time, histogram} = report.frames;
  find('#frame-times').hidden = !range || !(gpu.samples || time.samples);
  if (range && !find('#frame-times').hidden) drawFrameTimes(range);
  drawMemory(range);
  find('#histogram').hidden = !histogram.length;
  if (histogram.length)
    remark('#histogram', 'frames by GPU time', drawHistogram('#histogram .chart', histogram, gpu, 130) && 'the last bar holds all slower ones');
}
