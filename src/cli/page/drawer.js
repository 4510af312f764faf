/* The drawer at the foot of the window: a scope's history, or the memory that was alive at a moment. */

/** @type {HTMLElement | null} what had the focus when it opened */
let drawerOpener = null;

/**
 * What is scrolled into sight must not lie under the drawer or the controls.
 * @type {(selector: string, side: string) => void}
 */
const keepClearOf = (selector, side) =>
  document.documentElement.style.setProperty(`scroll-padding-${side}`, `${find(selector).offsetHeight + 12}px`);

/** Once the drawer has its height. */
function uncoverFocus() {
  keepClearOf('#drawer', 'bottom');
  document.activeElement?.closest('main *')?.scrollIntoView({block: 'nearest'});
}

/** @type {(title: string, about: string, part: string | null) => void} */
function openDrawer(title, about, part) {
  if (!find('#drawer').contains(document.activeElement)) drawerOpener = /** @type {HTMLElement} */ (document.activeElement);
  if (find('#drawer').hidden) queueMicrotask(uncoverFocus);
  find('#drawer').hidden = false;
  find('#drawer h2 > span').replaceChildren(nameText(title));
  remark('#drawer', about);
  for (const each of ['#history', '#moment']) find(each).hidden = each !== part;
}

function closeDrawer() {
  const key = drawerOpener?.dataset.key;
  if (find('#drawer').contains(document.activeElement))
    (findAll(document, '[data-key]').find(each => each.dataset.key === key) ?? drawerOpener)?.focus();
  changeView({scope: null, queue: null, memory: null});
}

/** @param {{series: Series, histogram: Histogram} | null} history  null in a snapshot */
function drawHistory(history) {
  const path = view.get('scope') ?? '', queue = view.get('queue'), range = reportedFrames();
  const times = queue === null ? report.cpu_scopes[listPaths(report.cpu_scopes).indexOf(path)]
    : report.scopes[gpuScopes.indices.get(scopeKey(path, queue)) ?? -1];
  const about = joined([
    queue === null ? 'on the CPU' : `on ${queue}`,
    times && `mean ${duration(times.mean_ns)}, p50 ${duration(times.p50_ns)}, p99 ${duration(times.p99_ns)}, max ${duration(times.max_ns)}`,
  ], ': ');
  if (!history?.histogram.length || !range)
    return openDrawer(path, joined([about, history ? 'it has no time in these frames' : 'its history needs gpulap view']), null);
  openDrawer(path, about, '#history');
  const {series} = history, drawn = chart('#history .times', frameAxis(range), timeAxis(greatest(series.max), times?.p95_ns ?? null), 130);
  drawSeries(drawn, series, '');
  addFrameActions(drawn, {
    range, snap: pointer => nearestFrame(drawn, peaksOf(series), pointer) ?? nearestSpike(drawn, series, pointer),
    describe: id => describeBucket(series, id, 'Its time'), open: goToFrame,
  });
  remark('#drawer', about, drawHistogram('#history .spread', history.histogram, times, 130) && 'the last bar holds all slower frames');
}

/** @param {{memory: Memory} | null} moment  null in a snapshot */
function drawMoment(moment) {
  const peak = moment?.memory.peak ?? null;
  openDrawer('Device memory alive', peak ? describePeak(peak) : moment ? 'there is none then' : 'any moment but the peak needs gpulap view', null);
  listContents('#moment', peak, peak?.listed_bytes ?? 0);
}

find('#drawer h2 button').onclick = closeDrawer;
addEventListener('keydown', event => event.key === 'Escape' && !find('#drawer').hidden && closeDrawer());

for (const [selector, side] of [['#drawer', 'bottom'], ['#controls', 'top']])
  new ResizeObserver(() => keepClearOf(selector, side)).observe(find(selector));
