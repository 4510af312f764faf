/* Asks the server for what the view needs, and follows a capture that is still being read or written. */

const LATEST_FRAMES = 1000;
const LIVE_POLL_MS = 200, SLOW_POLL_MS = 1000;

/** @type {{is_of_run: boolean, captures: Capture[]}} */
let site = {is_of_run: false, captures: []};

/** A program's first device is often only a probe, so its main capture is the largest. */
function captureNumber() {
  const sizes = site.captures.map(capture => capture.read_bytes);
  return Number(view.get('capture') ?? (site.is_of_run && sizes.length ? sizes.indexOf(greatest(sizes)) : 0));
}

/** @type {() => Capture | undefined} */
const shownCapture = () => site.captures[captureNumber()];

/** @type {(capture: Capture | undefined) => boolean} */
const isGrowing = capture => !capture || capture.state === 'reading' || capture.state === 'live';

/** The frames to ask for: those of the view, or else the latest of a capture that grows, or else all. */
function askedFrames() {
  const capture = shownCapture(), last = capture?.last_id;
  return view.get('frames') ?? (isGrowing(capture) && last ? `${Math.max(last - LATEST_FRAMES + 1, 0)}:${last}` : ':');
}

/**
 * Changes whenever the answer about these frames of a capture may.
 * @type {(number: number, frames: string) => string}
 */
function versionOf(number, frames) {
  const capture = site.captures[number], last = Number(frames.split(':')[1] || Infinity);
  const isSettled = last + LATEST_FRAMES / 10 < (capture?.last_id ?? 0);
  return `${capture?.starts}${isSettled ? '' : ` ${capture?.state} ${capture?.read_bytes}`}`;
}

/** @type {Map<string, {key: string, request: AbortController, done: Promise<void>, answer: any, problem: string, isOpen: boolean}>} by route */
const questions = new Map();

/** The latest answer on a route, which may be to an earlier question. Null if there is none. */
const answerTo = (/** @type {string} */ route) => questions.get(route)?.answer ?? null;

/**
 * Asks, unless that was the last question on this route, and refreshes the page when the answer comes.
 * @param {string} route
 * @param {Record<string, string> | null} parameters  null if the view needs nothing of this route
 */
function ask(route, parameters) {
  const earlier = questions.get(route), number = captureNumber();
  const address = `${route}?${new URLSearchParams({capture: String(number), ...parameters})}`;
  const key = joined([address, versionOf(number, parameters?.frames ?? ':'),
                      parameters?.old_capture && versionOf(Number(parameters.old_capture), parameters.old_frames)]);
  if (parameters && earlier?.key === key) return;
  earlier?.request.abort();
  if (!parameters) return void questions.delete(route);
  const question = {key, request: new AbortController(), done: Promise.resolve(), answer: earlier?.answer, problem: '', isOpen: true};
  questions.set(route, question);
  question.done = (async () => {
    try {
      const reply = await fetch(address, {signal: question.request.signal});
      Object.assign(question, reply.ok ? {answer: await reply.json()} : {answer: null, problem: await reply.text()});
    } catch {
      question.key = ''; /* so that the next poll asks again */
      if (question.request.signal.aborted) return;
    }
    question.isOpen = false;
    if (question.key) refresh();
  })();
}

function askForView() {
  const frames = askedFrames(), frame = view.get('frame'), path = view.get('scope'), queue = view.get('queue');
  const memory = view.get('memory'), old = view.get('old');
  ask('report', {frames});
  ask('overview', {});
  ask('frame', frame === null ? null : {frames: `${frame}:${frame}`});
  ask('scope', path === null ? null : {frames, path, ...(queue !== null && {queue})});
  ask('memory', memory === null ? null : {frames: memory});
  ask('diff', old === null ? null : {frames, old_capture: old, old_frames: view.get('old_frames') ?? ':'});
}

let isServerLost = false, isPointerDown = false;
addEventListener('pointerdown', () => (isPointerDown = true), true);
for (const type of ['pointerup', 'pointercancel']) addEventListener(type, () => (isPointerDown = false), true);

/** New frames wait while a button is down, so that nothing moves under a click or a drag. */
async function followCaptures() {
  for (;;) {
    const latest = await fetch('captures').then(reply => reply.json()).catch(() => null);
    isServerLost = !latest;
    if (!isPointerDown) {
      site = latest ?? site;
      refresh();
      await Promise.all([...questions.values()].map(question => question.done));
    }
    /* Questions about a capture that is still being read would only hold up the reading. */
    const capture = shownCapture(), isUrgent = capture?.state === 'live' || (isGrowing(capture) && !capture?.last_id);
    await new Promise(resume => setTimeout(resume, isUrgent && !isServerLost && !document.hidden ? LIVE_POLL_MS : SLOW_POLL_MS));
  }
}
