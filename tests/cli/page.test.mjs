// The report page in headless Chromium, and its script under TypeScript: node page.test.mjs GPULAP WRITE_SCENE
import assert from 'node:assert/strict';
import {execFileSync, spawnSync} from 'node:child_process';
import {mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';

const [gpulap, writeScene] = process.argv.slice(2);
for (const program of ['chromium', 'tsc']) {
  if (!spawnSync('sh', ['-c', `command -v ${program}`]).status) continue;
  console.log(`${program} is not installed`);
  process.exit(process.env.CI === 'true' ? 1 : 77);
}
const folder = mkdtempSync(join(tmpdir(), 'gpulap-page-'));
process.on('exit', () => rmSync(folder, {recursive: true, force: true}));

/** Loads the page of a scene, runs `probe` in it, and returns what that returns. Any error on the page fails. */
function inspect(scene, probe) {
  const capture = join(folder, 'scene.gpulap'), page = join(folder, 'scene.html');
  execFileSync(writeScene, [capture, ...scene]);
  execFileSync(gpulap, ['report', capture, '--html', page]);
  const source = readFileSync(page, 'utf8');
  assert.doesNotMatch(source.slice(0, source.indexOf('id="data"')), /(src|href)=|url\(|@import/);
  writeFileSync(page, source.replace('<body>', `<body><script>
    const errors = [], all = selector => [...document.querySelectorAll(selector)];
    const texts = selector => all(selector).map(element => element.textContent);
    const click = (selector, text) => all(selector).find(element => element.textContent.includes(text)).click();
    onerror = message => errors.push(message);
    onsecuritypolicyviolation = event => errors.push(event.blockedURI);
    onload = () => {
      let found;
      try { found = (${probe})(); } catch (error) { errors.push(String(error)); }
      if (/NaN|undefined|Infinity/.test(document.querySelector('main').innerHTML)) errors.push('a figure is no number');
      document.documentElement.textContent = '@' + encodeURIComponent(JSON.stringify({errors, found})) + '@';
    };</script>`));
  const output = execFileSync('chromium', [
    '--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND',
    `--user-data-dir=${join(folder, 'profile')}`, '--window-size=1280,900', '--dump-dom', page,
  ], {encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore']});
  const {errors, found} = JSON.parse(decodeURIComponent(output.split('@')[1]));
  assert.deepEqual(errors, []);
  return found;
}

const hostile = '</script><!--<script><img src=x onerror=alert(1)>&amp;"\u2028';
const seen = inspect(['3000', hostile], () => {
  const bar = name => all('.lane button').find(element => element.textContent.startsWith(name));
  const found = {
    hidden: all('section[hidden]').map(section => section.id),
    images: all('img').length,
    subtitle: texts('#subtitle')[0],
    tree: texts('#scopes td:first-child'),
    points: all('#frame-times .trace')[0].points.length,
    columns: all('#histogram .column').filter(column => column.height.baseVal.value > 0).length,
    memory: texts('#memory nav button'),
    opening: [all('main > *')[0].id, texts('#verdict p')],
    figures: texts('#figures dt').map((title, index) => `${title}: ${[...all('#figures dd')[index].childNodes].map(node => node.textContent).join('; ')}`),
    pacedPoints: all('#frame-times .paced .trace')[0].points.length,
    cpuScopes: texts('#cpu-scopes td:first-child'),
    peak: texts('#peak td'),
    growth: texts('#growth td'),
    budget: texts('#budgets td').pop(),
    hitch: texts('#hitches td'),
    pipeline: texts('#pipelines td'),
    created: texts('#creations td'),
    details: texts('#details td'),
    typicalWidth: parseFloat(bar('lighting').style.width),
  };
  click('#flame nav button', 'Frame 37');
  found.cause = texts('#flame footer p')[0];
  bar('geometry').click();
  found.zoomed = [parseFloat(bar('geometry').style.width), Boolean(bar('lighting'))];
  click('#flame footer button', 'Zoom out');
  found.zoomedOut = Boolean(bar('lighting'));
  all('#scopes button.fold')[0].click();
  found.folded = all('#scopes tbody tr').length;
  click('#scopes th button', 'Self');
  found.bySelfTime = texts('#scopes td:first-child')[0];
  Object.assign(all('#scopes input')[0], {value: 'BLOOM'}).dispatchEvent(new Event('input'));
  found.filtered = texts('#scopes td:first-child');
  return found;
});
assert.deepEqual(seen.hidden, ['hang', 'whole-run']);
assert.equal(seen.images, 0);
assert.equal(seen.opening[0], 'verdict');
assert.deepEqual(seen.opening[1], JSON.parse(execFileSync(gpulap, ['report', '--json', join(folder, 'scene.gpulap')])).verdict);
assert.ok(seen.figures.some(figure => /^Frames a second: 62\.4; 1% low [\d.]+, 1 stutter$/.test(figure)));
assert.ok(seen.hitch[0].includes('</script>') && seen.hitch[1] === '500');
assert.deepEqual([seen.pipeline[0], seen.pipeline[2]], [hostile, '3,000']);
assert.deepEqual(seen.created.slice(0, 2), [hostile, '1']);
assert.deepEqual(seen.details, [`frame / ${hostile}`, '1,080']);
assert.deepEqual(seen.growth.slice(0, 3), [hostile, 'buffers', '+1']);
assert.equal(seen.budget, '30.0%');
assert.equal(seen.pacedPoints, 750);
assert.deepEqual(seen.cpuScopes.slice(0, 2), ['update', 'wait']);
assert.deepEqual(seen.peak.slice(0, 4), ['(in terrain heap)', 'unbound', '1', '256 MiB']);
assert.ok(seen.subtitle.includes(hostile) && seen.tree.includes(hostile));
assert.ok(seen.tree.includes('particles [compute]'));
assert.equal(seen.points, 750);
assert.ok(seen.columns > 10);
assert.deepEqual(seen.memory, ['device 320 MiB', 'Memory budget: heap 0 1000 MiB', 'Memory budget used: heap 0 300 MiB']);
assert.ok(Math.abs(seen.typicalWidth - (100 * 2.5) / 8.5) < 1);
assert.match(seen.cause, /^Slower than usual: frame \/ geometry \/ meshes \+\d/);
assert.deepEqual(seen.zoomed, [100, false]);
assert.ok(seen.zoomedOut);
assert.equal(seen.folded, 3);
assert.equal(seen.bySelfTime, 'frame / lighting');
assert.deepEqual(seen.filtered, ['frame / post / bloom']);

// One frame is one bar of one frame, not forty of a fortieth.
assert.equal(inspect(['1'], () => all('#histogram .column').length), 1);
assert.match(inspect(['0'], () => texts('#subtitle')[0]), /no frames/);

const job = inspect(['100', hostile, '100'], () =>
  ({figure: texts('#figures dt')[0], paths: texts('#whole-run td:first-child'), calls: texts('#whole-run td:nth-child(3)')}));
assert.equal(job.figure, 'GPU time in all');
assert.deepEqual(job.paths.slice(0, 3), ['frame', 'frame / geometry', 'frame / lighting']);
assert.ok(job.paths.includes(`frame / ${hostile}`));
assert.equal(job.calls[job.paths.indexOf('frame / shadows / cascade')], '400');

// Under a budget no frame has all four cascades timed, so they have a mean and no median.
const sampled = inspect(['700', 'fog', '0', '7'], () => ({
  cascade: [...all('#scopes tbody tr').find(row => row.textContent.startsWith('cascade')).cells].map(cell => cell.textContent),
  intervals: all('#scopes .interval').length,
  bars: texts('.lane button'),
}));
assert.match(sampled.cascade[1], /^[\d.]+\sms[\d.]+\sms to [\d.]+\sms$/);
assert.doesNotMatch(sampled.cascade[2], /\d/);
assert.equal(sampled.intervals, 11);
assert.ok(sampled.bars.some(bar => bar.startsWith('cascade')));

const lost = inspect(['5', hostile, '0', '0', 'lost'], () =>
  ({first: texts('#verdict p')[0], second: all('main > *')[1].id, suspect: texts('#hang .suspect td').slice(0, 3)}));
assert.deepEqual(lost, {first: 'The device was lost.', second: 'hang', suspect: ['suspect', `\u2003${hostile}`, 'post.c:12']});

execFileSync('tsc', ['--allowJs', '--checkJs', '--noEmit', '--strict', '--skipLibCheck', '--target', 'es2021',
  '--lib', 'es2021,dom', '--typeRoots', join(folder, 'none'), fileURLToPath(new URL('../../src/cli/page/report.js', import.meta.url))],
  {stdio: 'inherit'});
