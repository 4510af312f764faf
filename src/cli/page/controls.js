/* The controls that need the server: the capture, the range, the frame, and what to compare with. */

/**
 * The ids that the shown capture has so far.
 * @returns {Interval | null}
 */
function allFrames() {
  const {first_id: first = null, last_id: last = null} = shownCapture() ?? {};
  return first === null || last === null ? null : [first, last];
}

/**
 * Sets a control to what the view holds, unless that is as it was: the reader may be typing.
 * @type {(selector: string, value: string) => void}
 */
function showValue(selector, value) {
  const input = field(selector);
  if (input.dataset.shown !== value) input.value = input.dataset.shown = value;
}

/** @type {(selector: string, number: number) => void} */
function showCaptures(selector, number) {
  const select = field(selector);
  select.append(...site.captures.map(({name}, value) => html('option', {value}, name)).slice(select.children.length));
  select.hidden = site.captures.length < 2;
  select.value = String(number);
}

/**
 * Takes "1,000 to 2,000" as well as "1000:2000". The server says what is wrong with anything else.
 * @type {(selector: string) => string}
 */
const typedRange = selector => field(selector).value.replace(/[, ]/g, '').replace(/to|\.\.|(?<=\d)[-–]/, ':').replace(/^\d+$/, '$&:$&');

/** @param {number} step */
function stepFrame(step) {
  const range = allFrames();
  if (range) showFrame(view.has('frame') ? clamp(Number(view.get('frame')) + step, ...range) : (reportedFrames() ?? range)[step > 0 ? 0 : 1]);
}

function widenRange() {
  const all = allFrames(), shown = reportedFrames();
  if (!all || !shown) return;
  const [first, last] = shown, length = last - first + 1;
  showRange([Math.max(first - length, all[0]), Math.min(last + length, all[1])]);
}

/** Another capture is the likelier thing to compare a whole one with, and otherwise these frames stay as the old. */
function toggleComparison() {
  const number = captureNumber(), isOfOther = site.captures.length > 1 && !view.has('frames');
  if (view.has('old')) changeView({old: null, old_frames: null});
  else if (isOfOther) changeView({old: number ? 0 : 1});
  else changeView({old: number, old_frames: askedFrames() === ':' ? null : askedFrames()});
}

function describeProgress() {
  const capture = shownCapture(), isCut = !view.has('frames') && (capture?.last_id ?? 0) > LATEST_FRAMES;
  const latest = isCut ? `, showing the latest ${count(LATEST_FRAMES)} frames` : '';
  if (!capture?.last_id && isGrowing(capture)) return 'Waiting for the first frame';
  if (capture?.state === 'reading') return `Reading, at frame ${count(capture.last_id)}${latest}`;
  return capture?.state === 'live' ? `Live, at frame ${count(capture.last_id)}${latest}` : '';
}

function drawControls() {
  const capture = shownCapture(), asked = [...questions.values()];
  const problems = [
    isServerLost && 'gpulap view has ended, so the page can show nothing new',
    capture?.state === 'damaged' && `the capture is damaged after byte ${count(capture.read_bytes)}, and is shown up to there`,
    ...asked.map(question => question.problem),
  ];
  const problem = joined([...new Set(problems)]);
  if (find('#problem').textContent !== problem) find('#problem').textContent = problem;
  find('main').setAttribute('aria-busy', String(asked.some(question => question.isOpen)));
  find('main').classList.toggle('following', isGrowing(capture) && !view.has('frames'));
  find('#progress').textContent = describeProgress();
  find('#all-frames').textContent = capture?.state === 'live' ? 'Follow live' : 'All frames';
  find('#compare').setAttribute('aria-pressed', String(view.has('old')));
  showCaptures('#capture', captureNumber());
  showCaptures('#old-capture', Number(view.get('old')));
  showValue('#frames', view.get('frames') ?? '');
  showValue('#old-frames', view.get('old_frames') ?? '');
  showValue('#frame-id', view.get('frame') ?? '');
  const range = askedFrames() === ':' ? '' : `-${askedFrames().replace(':', '-')}`;
  fill(find('#save'), {
    href: `trace?${new URLSearchParams({capture: String(captureNumber()), frames: askedFrames()})}`,
    download: `${capture?.name.replace(/.*[\\/]|\.gpulap/g, '')}${range}.pftrace`,
  }, []);
}

function connectControls() {
  find('#capture').onchange = () => changeView({capture: field('#capture').value, frames: null, frame: null, zoom: null, memory: null});
  find('#frames').onchange = () => changeView({frames: typedRange('#frames')});
  find('#widen').onclick = widenRange;
  find('#all-frames').onclick = () => showRange(null);
  find('#compare').onclick = toggleComparison;
  find('#old-capture').onchange = () => changeView({old: field('#old-capture').value, old_frames: null});
  find('#old-frames').onchange = () => changeView({old_frames: typedRange('#old-frames')});
  find('#swap').onclick = () => changeView({
    capture: view.get('old'), frames: view.get('old_frames'), old: captureNumber(), old_frames: view.get('frames'),
  });
  find('#frame-id').onchange = () => changeView({frame: field('#frame-id').value.replace(/[, ]/g, ''), zoom: null});
  find('#previous-frame').onclick = () => stepFrame(-1);
  find('#next-frame').onclick = () => stepFrame(1);
  addEventListener('keydown', event => {
    const step = {',': -1, '.': 1}[event.key];
    if (step && !(event.target instanceof HTMLInputElement) && !event.ctrlKey && !event.metaKey) stepFrame(step);
  });
}
