// The page of `report --html` in Chromium, and its script under TypeScript: node page.test.mjs GPULAP WRITE_SCENE
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {readdirSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath, pathToFileURL} from 'node:url';
import {assertContrast, need, openBrowser} from './browser.mjs';
import {commandJson, folder, gpulap, run, writeScene} from './viewer.mjs';

need('tsc');
const page = await openBrowser();

/** Loads the page of a scene, runs `probe` in it, and returns what that returns. Any error on the page fails. */
async function inspect(scene, probe, ...options) {
  run(writeScene, 'scene.gpulap', ...scene);
  run(gpulap, 'report', 'scene.gpulap', '--html', 'scene.html', ...options);
  const source = readFileSync('scene.html', 'utf8');
  assert.doesNotMatch(source.slice(0, source.indexOf('id="data"')), /(src|href)=|url\(|@import/);
  await page.open(pathToFileURL('scene.html').href);
  return page.evaluate(probe);
}

const hostile = '</script><!--<script><img src=x onerror=alert(1)>&amp;"\u2028';
const seen = await inspect(['3000', hostile], () => {
  const bar = name => all('.lane button').find(element => element.textContent.startsWith(name));
  const found = {
    hidden: all('section[hidden]').map(section => section.id),
    images: all('img').length,
    subtitle: texts('#subtitle')[0],
    tree: texts('#scopes td:first-child'),
    points: all('#frame-times .times .trace')[0].points.length,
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
  return found;
});
const barWidth = name => page.evaluate(name => parseFloat(having('.lane button', name)?.style.width) || 0, name);
await page.click('#flame nav button', 'Frame 37');
[seen.cause] = await page.texts('#flame footer p');
await page.click('.lane button', 'geometry');
seen.zoomed = [await barWidth('geometry'), Boolean(await barWidth('lighting'))];
await page.click('#flame footer button', 'Zoom out');
seen.zoomedOut = Boolean(await barWidth('lighting'));
await page.click('#scopes button.fold');
seen.folded = (await page.texts('#scopes tbody tr')).length;
await page.click('#scopes th button', 'Self');
[seen.bySelfTime] = await page.texts('#scopes td:first-child');
await page.type('#scopes input', 'BLOOM');
seen.filtered = await page.texts('#scopes td:first-child');
assert.deepEqual(seen.hidden, ['hang', 'comparison', 'tags', 'whole-run']);
assert.equal(seen.images, 0);
assert.equal(seen.opening[0], 'verdict');
assert.deepEqual(seen.opening[1], commandJson('report', 'scene.gpulap').verdict);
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

await page.type('#scopes input', 'particles [compute]');
assert.deepEqual(await page.texts('#scopes td:first-child'), ['particles [compute]']);
await page.click('#scopes tbody .item');
assert.match((await page.texts('#drawer small'))[0], /its history needs gpulap view$/);
await page.click('#frame-times .worst');
assert.equal((await page.view()).frame, '37');
await assertContrast(page);

// With --frames the chart of memory is of those frames, and the figures say that they are not.
const part = await inspect(['3000'], () => ({
  top: texts('#memory svg text[text-anchor=end]').pop(), remarks: texts('#memory h2 small, #peak h2 small, #allocations h2 small'),
}), '--frames', '100:200');
assert.equal(parseFloat(part.top), 256);
assert.equal(part.remarks.filter(remark => remark.includes('over the whole capture')).length, 3);

const lost = await inspect(['5', hostile, '0', '0', 'lost'], () =>
  ({first: texts('#verdict p')[0], second: all('main > *')[1].id, suspect: texts('#hang .suspect td').slice(0, 3)}));
assert.deepEqual(lost, {first: 'The device was lost.', second: 'hang', suspect: ['suspect', `\u2003${hostile}`, 'post.c:12']});

// One frame is one bar of one frame, not forty of a fortieth.
assert.equal(await inspect(['1'], () => all('#histogram .column').length), 1);
assert.match(await inspect(['0'], () => texts('#subtitle')[0]), /no frames/);

const job = await inspect(['100', hostile, '100'], () =>
  ({figure: texts('#figures dt')[0], paths: texts('#whole-run td:first-child'), calls: texts('#whole-run td:nth-child(3)')}));
assert.equal(job.figure, 'GPU time in all');
assert.deepEqual(job.paths.slice(0, 3), ['frame', 'frame / geometry', 'frame / lighting']);
assert.ok(job.paths.includes(`frame / ${hostile}`));
assert.equal(job.calls[job.paths.indexOf('frame / shadows / cascade')], '400');

// Under a budget no frame has all four cascades timed, so they have a mean and no median.
const sampled = await inspect(['700', 'fog', '0', '7'], () => ({
  cascade: [...all('#scopes tbody tr').find(row => row.textContent.startsWith('cascade')).cells].map(cell => cell.textContent),
  intervals: all('#scopes .interval').length,
  bars: texts('.lane button'),
}));
assert.match(sampled.cascade[1], /^[\d.]+\sms[\d.]+\sms to [\d.]+\sms$/);
assert.doesNotMatch(sampled.cascade[2], /\d/);
assert.equal(sampled.intervals, 11);
assert.ok(sampled.bars.some(bar => bar.startsWith('cascade')));
await page.close();

const scripts = fileURLToPath(new URL('../../src/cli/page', import.meta.url));
execFileSync('tsc', ['--allowJs', '--checkJs', '--noEmit', '--strict', '--skipLibCheck', '--target', 'es2021',
  '--lib', 'es2021,dom,dom.iterable', '--typeRoots', join(folder, 'none'),
  ...readdirSync(scripts).filter(name => name.endsWith('.js')).map(name => join(scripts, name))], {stdio: 'inherit'});
