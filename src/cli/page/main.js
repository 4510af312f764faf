/* Starts the page, and draws each of its parts again when what that part shows has changed. */

/** @type {Map<string, unknown[]>} by part, what it was last drawn from */
const drawnFrom = new Map();

/** @type {(part: string, inputs: unknown[], draw: () => void) => void} */
function update(part, inputs, draw) {
  const earlier = drawnFrom.get(part);
  if (earlier?.every((input, index) => input === inputs[index])) return;
  drawnFrom.set(part, inputs);
  draw();
}

function drawDrawer() {
  const [history, moment] = [answerTo('scope'), answerTo('memory')];
  if (view.has('scope') && (history || !isServed)) drawHistory(history);
  else if (view.has('memory') && (moment || !isServed)) drawMoment(moment);
  else find('#drawer').hidden = true;
}

/** The charts keep their places while the sentences above them change. */
function holdOpeningHeight() {
  const opening = find('#verdict');
  if (isServed) opening.style.minHeight = `${opening.offsetHeight}px`;
}

/** @param {Report} latest */
function drawPage(latest) {
  const values = (/** @type {string[]} */ ...keys) => keys.map(key => view.get(key));
  const width = document.documentElement.clientWidth, [overview, frame, comparison] = ['overview', 'frame', 'diff'].map(answerTo);
  update('width', [width], () => find('#verdict').style.removeProperty('min-height'));
  update('summary', [latest], () => (setReport(latest), drawSummary(), holdOpeningHeight()));
  update('scopes', [latest, ...values('sort', 'filter')], drawScopes);
  update('timeline', [latest, width, ...values('height')], drawTimeline);
  update('overview', [latest, width, overview], () => {
    const range = allFrames();
    if (overview && range) drawOverview(overview, range);
  });
  update('markers', values('frame'), () => frameMarkers.forEach(mark => mark()));
  update('frame', [latest, width, isServed ? frame : view.get('frame'), ...values('zoom')], () => drawFrame(frame));
  update('drawer', [latest, width, answerTo('scope'), answerTo('memory'), ...values('scope', 'queue', 'memory', 'height')], drawDrawer);
  update('comparison', [latest, comparison, view.has('old')], () => {
    if (isServed && view.has('old')) drawComparison(comparison);
    else find('#comparison').hidden = true;
  });
  if (frameToReveal !== null && (!isServed || frame?.id === frameToReveal)) {
    frameToReveal = null;
    find('#flame').scrollIntoView({block: 'nearest'});
  }
  showValue('#scopes input', view.get('filter') ?? '');
}

/** @type {Report | null} the last that could be had */
let latestReport = isServed ? null : JSON.parse(snapshot);

refresh = () => {
  if (isServed && (site.captures.length || view.has('capture')) && !isServerLost) askForView();
  latestReport = answerTo('report') ?? latestReport;
  if (latestReport) drawPage(latestReport);
  if (isServed) drawControls();
};

for (const element of findAll(document, isServed ? '.snapshot' : '.served')) element.hidden = true;
addEventListener('keydown', moveInTable);
addEventListener('resize', () => refresh());
if (isServed) {
  connectControls();
  followCaptures();
} else {
  refresh();
}
