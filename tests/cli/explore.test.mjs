// The page of `gpulap view` in Chromium, by mouse and keys: node explore.test.mjs GPULAP WRITE_SCENE WRITE_PLAYTEST
import assert from 'node:assert/strict';
import {existsSync, readFileSync} from 'node:fs';
import {setTimeout as sleep} from 'node:timers/promises';
import {assertContrast, openBrowser} from './browser.mjs';
import {check, commandJson, run, serve, start, until, writePlaytest, writeScene} from './viewer.mjs';

const hostile = '<img src=x onerror=alert(1)> and a name so long that only its two ends can be shown in a narrow column, number 17';
run(writePlaytest, 'game.gpulap', 6000);
run(writeScene, 'hostile.gpulap', 200, hostile);
run(writeScene, 'wide.gpulap', 40, 'draw', 0, 0, 10000);
const page = await openBrowser();
const server = await serve('view', 'game.gpulap', 'hostile.gpulap', 'wide.gpulap');
await server.reach('ended');

const TIMES = '#frame-times .times';
const open = (view = '') => page.open(`${server.address}#${view}`);
const milliseconds = ns => `${(ns / 1e6).toPrecision(3)} ms`;
const row = (section, name) => page.evaluate((section, name) =>
  [...having(`${section} tbody tr`, name).cells].map(cell => cell.textContent), section, name);

/** The place of a frame on a chart, by the labels of its axis. */
const placeOf = (chart, id, down = 0.6) => page.evaluate((chart, id, down) => {
  all(chart)[0].scrollIntoView({block: 'nearest'});
  const [a, b] = all(`${chart} text[text-anchor=middle]`).map(label => [Number(label.textContent.replace(/,/g, '')), Number(label.getAttribute('x'))]);
  const box = all(chart)[0].getBoundingClientRect();
  return {x: box.left + a[1] + ((id - a[0]) * (b[1] - a[1])) / (b[0] - a[0]), y: box.top + box.height * down};
}, chart, id, down);

async function assertShows(frames) {
  const report = commandJson('report', 'game.gpulap', '--frames', frames);
  assert.deepEqual((await page.texts('#verdict p')).slice(0, 2), report.verdict.slice(0, 2));
  const lighting = report.scopes.find(scope => scope.name === 'lighting'), physics = report.cpu_scopes.find(scope => scope.name === 'physics');
  const times = scope => [scope.mean_ns, scope.p50_ns, scope.p95_ns, scope.p99_ns, scope.max_ns].map(milliseconds);
  assert.deepEqual((await row('#scopes', 'lighting')).slice(1, 6), times(lighting));
  assert.equal((await row('#cpu-scopes', 'physics'))[5], times(physics)[4]);
  assert.deepEqual(await page.texts('#hitches .link'), report.hitches.map(hitch => hitch.frame.toLocaleString('en')));
}

await check('every figure follows a range that is dragged or typed', async () => {
  await open();
  await assertShows(':');
  await page.drag(await placeOf(TIMES, 1900), await placeOf(TIMES, 1100));
  const {frames, frame} = await page.view(), [first, last] = frames.split(':').map(Number);
  assert.ok(Math.abs(first - 1100) < 6 && Math.abs(last - 1900) < 6 && !frame, frames);
  await assertShows(frames);
  assert.deepEqual(await page.texts('#memory nav button'), ['Device memory 615 MiB']);
  assert.equal((await placeOf(TIMES, 1500)).x, (await placeOf('#memory .chart', 1500)).x);

  await page.type('#frames', '2,001 to 3000', 'Enter');
  await assertShows('2001:3000');
  assert.deepEqual(await page.texts('#memory nav button'), ['Device memory 130 MiB']);
  assert.equal(await page.focused(), 'frames');
  await page.type('#frames', '9:3', 'Enter');
  assert.deepEqual(await page.texts('#problem'), ["frames takes the earlier frame first, not '9:3'"]);

  await page.evaluate(() => history.go(-2));
  await until(async () => (await page.evaluate(() => all('#frames')[0].value)) === frames);
  await page.settle();
  await assertShows(frames);
  await page.drag(await placeOf('#overview', 4000, 0.4), await placeOf('#overview', 5000, 0.4));
  await assertShows((await page.view()).frames);
  await page.click('#all-frames');
  await assertShows(':');
});

await check('a click on a dot or a spike opens that very frame, and no spike is out of reach', async () => {
  await open();
  const report = commandJson('report', 'game.gpulap');
  for (const [index, {id}] of report.worst_frames.entries()) {
    await page.click(await page.place(`${TIMES} .worst:nth-of-type(${index + 1})`, '', 0.8));
    assert.equal((await page.view()).frame, String(id));
  }
  const spike = await placeOf(TIMES, 4750, 0.3);
  await page.click({...spike, x: spike.x + 2});
  assert.equal((await page.view()).frame, '4750');
  assert.ok((await page.texts('#flame footer p'))[0].includes(report.hitches.find(hitch => hitch.frame === 4750).cause));

  const arrows = () => page.evaluate(chart => all(`${chart} .cut`).map(path => path.getAttribute('d')).join('').split('M').length - 1, TIMES);
  assert.ok((await arrows()) >= 12);
  await page.click('#height');
  assert.equal(await arrows(), 0);
});

await check('a frame has its threads and queues on one ruler', async () => {
  await open('frame=3699');
  await page.click('#next-frame');
  assert.deepEqual([(await page.view()).frame, await page.focused()], ['3700', 'next-frame']);
  assert.deepEqual(await page.texts('.flames h3'), ['Frame', 'CPU: main (7)', 'CPU: thread 8', 'CPU: streamer (9)', 'GPU: graphics']);
  const {frames} = commandJson('report', 'game.gpulap', '--frames', '3700:3700');
  assert.ok((await page.texts('#flame footer p'))[0].startsWith(`Frame 3,700 takes ${milliseconds(frames.time.max_ns)}`));
  const [whole, scene] = await page.evaluate(() =>
    [having('.lane button', 'Frame'), having('.lane button:not(.other)', 'scene')].map(bar => bar.getBoundingClientRect().width));
  assert.ok(Math.abs(scene / whole - frames.gpu.max_ns / frames.time.max_ns) < 0.01);
  await page.hover(await page.place('.lane .idle', 'upload'));
  assert.match((await page.texts('#tip'))[0], /idle, waiting for "upload" from the host$/);

  await page.drag(await page.place('.ruler', '', 0.25), await page.place('.ruler', '', 0.5));
  const [from, to] = (await page.view()).zoom.split(':');
  assert.ok(Math.abs(to / from - 2) < 0.02);
  await page.type('#frame-id', '17', 'Enter');
  assert.deepEqual(await page.view(), {frame: '17'});
});

await check('a scope has its history, and a moment its memory', async () => {
  await open('frames=1:3000');
  await page.click('#scopes .item', 'lighting');
  const lighting = commandJson('report', 'game.gpulap', '--frames', '1:3000').scopes.find(scope => scope.name === 'lighting');
  assert.ok((await page.texts('#drawer h2'))[0].startsWith(`scene/lightingon graphics: mean ${milliseconds(lighting.mean_ns)}`));
  assert.ok(await page.evaluate(() => all('#history .column').length > 10));
  await page.click(await placeOf('#history .times', 2400, 0.4));
  assert.equal((await page.view()).frame, '2400');

  const spike = await placeOf('#memory .chart', 1500);
  await page.click({...spike, x: spike.x + 2});
  assert.match((await page.texts('#drawer small'))[0], /^615 MiB in frame 1,500/);
  assert.deepEqual(await page.texts('#moment td:first-child'), ['(in scratch)', '(in level)', '(in tile #)']);
  await page.click(await placeOf('#memory .chart', 2550));
  assert.deepEqual((await row('#moment', 'tile')).slice(2, 4), ['25', '25.0 MiB']);
});

await check('two ranges or captures are compared as diff does, and a range is saved', async () => {
  await open('frames=1:1000');
  await page.click('#compare');
  await page.type('#frames', '1001:2000', 'Enter');
  const diff = commandJson('diff', 'game.gpulap', 'game.gpulap', '--frames', '1:1000', '--frames', '1001:2000');
  for (const scope of diff.scopes.filter(({path}) => path !== 'scene')) {
    const [, old, now, change, , verdict] = await row('#comparison', scope.path);
    assert.deepEqual([old, now, parseFloat(change), verdict],
                     [milliseconds(scope.old_ns), milliseconds(scope.new_ns), Number((scope.change * 100).toFixed(1)), scope.verdict]);
  }
  assert.equal((await row('#comparison', 'scene/lighting'))[5], 'slower');
  await page.click('#swap');
  assert.equal((await row('#comparison', 'scene/lighting'))[5], 'faster');

  await page.click('#save');
  await until(() => existsSync('game-1-1000.pftrace'));
  assert.ok(readFileSync('game-1-1000.pftrace').equals(Buffer.from(await (await server.get('trace', {frames: '1:1000'})).arrayBuffer())));

  await open('capture=1');
  await page.click('#compare');
  assert.equal((await row('#comparison', 'scene/lighting'))[5], 'removed');
});

await check('the keys do it all, and the focus stays put', async () => {
  const tabTo = async (isThere, key = 'Tab') => {
    for (let presses = 0; !(await page.evaluate(selector => document.activeElement.matches(selector), isThere)); presses++) {
      assert.ok(presses < 25, isThere);
      await page.press(key);
    }
  };
  await open();
  await tabTo(TIMES);
  await page.press('n', 'Shift+PageDown', 'Shift+ArrowRight', 'Enter');
  assert.deepEqual([await page.view(), await page.focused()], [{frames: '250:551'}, 'Time per frame']);
  await page.press('Home', 'ArrowRight', 'Enter', '.', '.', ',');
  assert.equal((await page.view()).frame, '252');
  await tabTo('#memory .chart');
  await page.press('End', 'Enter');
  assert.equal((await page.view()).memory, '551:551');
  await page.press('Escape');

  await tabTo('.lane button');
  await page.press('ArrowDown', 'ArrowRight');
  const bar = await page.focused();
  await page.press('Enter');
  assert.ok((await page.view()).zoom && (await page.focused()) === bar);
  await page.press('Escape', 'Escape');
  assert.deepEqual([await page.view(), await page.focused()], [{frames: '250:551', frame: '252'}, bar]);

  await tabTo('#scopes th:nth-child(7) button');
  await page.press('Enter');
  assert.deepEqual([await page.focused(), (await page.texts('#scopes tbody .item'))[0]], ['Self', 'scene / lighting']);
  await page.press('Enter');
  await tabTo('#scopes tbody .item');
  await page.press('ArrowLeft');
  assert.deepEqual([await page.focused(), await page.texts('#scopes tbody .item')], ['scene', ['scene']]);
  await page.press('ArrowRight', 'ArrowDown', 'Enter');
  assert.deepEqual([await page.focused(), (await page.view()).scope], ['shadows', 'scene/shadows']);
});

await check('the address holds the view', async () => {
  await page.type('#scopes input', 'scene/LIGHT');
  await page.click('#compare');
  const seen = () => page.evaluate(() => [location.href, all('main')[0].innerText, all('#drawer')[0].innerText, all('input').map(input => input.value)]);
  const before = await seen();
  await page.open(before[0]);
  assert.deepEqual(await seen(), before);
  assert.deepEqual(await page.texts('#scopes tbody .item'), ['scene / lighting']);
});

await check('all text has contrast, and at 400 px a name stays beside its figures and keeps its end', async () => {
  for (const theme of ['light', 'dark']) {
    await page.show({theme});
    for (const view of ['frame=3700&old=0&old_frames=1001:2000&scope=update', 'capture=1&frame=999&memory=15:15']) {
      await open(view);
      await assertContrast(page);
    }
  }
  await page.show({width: 400});
  await open('capture=1&frame=37');
  await page.click('#scopes .item', 'number 17');
  assert.deepEqual([await page.texts('#drawer h2 > span'), await page.texts('img')], [[`frame/${hostile}`], []]);
  const seen = await page.evaluate(() => {
    const scroller = all('#scopes .scroll')[0], name = having('#scopes .name', 'number 17'), end = new Range();
    scroller.scrollLeft = scroller.scrollWidth;
    end.selectNode(name.lastChild);
    const [cell, tail, last] = [name.closest('td'), end, name.closest('tr').lastChild].map(part => part.getBoundingClientRect());
    return {overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth, end: name.lastChild.textContent,
            isEndShown: tail.left >= cell.left && tail.right <= cell.right, areBothShown: cell.left >= 0 && last.right <= 400};
  });
  assert.deepEqual(seen, {overflow: 0, end: ' number 17', isEndShown: true, areBothShown: true});
  await page.show();
});

await check('ten thousand paths are sorted and filtered in 100 ms', async () => {
  await open('capture=2');
  /* Time on the page's own thread, which a busy machine does not stretch. */
  await page.send('Performance.enable', {timeDomain: 'threadTicks'});
  const spent = async () => (await page.send('Performance.getMetrics')).metrics.find(({name}) => name === 'TaskDuration').value * 1000;
  const timed = async key => {
    const before = await spent();
    await page.send('Input.dispatchKeyEvent', {type: 'keyDown', key, text: key === 'Enter' ? '\r' : key});
    await page.evaluate(() => new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn))));
    return (await spent()) - before;
  };
  await page.click('#scopes th button', 'p99');
  await page.click('#scopes th button', 'p99');
  const sorting = await timed('Enter');
  await page.click('#scopes input');
  const filtering = Math.max(await timed('d'), await timed('r'));
  console.log(`sorting takes ${sorting.toFixed(0)} ms, and filtering ${filtering.toFixed(0)} ms`);
  assert.ok(sorting < 100 && filtering < 100);
  assert.match((await page.texts('#scopes h2 small'))[0], /^10,000 of 10,0\d\d;/);
  await page.type('#scopes input', 'frame/draw 9999.');
  assert.deepEqual(await page.texts('#scopes tbody .item'), ['frame / draw 9999.1']);
});
await server.stop();

await check('the values of a tag past those that are counted are not taken for frames without it', async () => {
  run(writePlaytest, 'long.gpulap', 7800);
  const long = await serve('view', 'long.gpulap');
  await long.reach('ended');
  await page.open(long.address);
  await until(() => page.evaluate(() => {
    all('#tags .scroll')[0].scrollTop += 10000;
    return all('#tags tbody tr').length === 257;
  }));
  assert.deepEqual(await row('#tags', 'other values'), ['checkpoint: other values', '120', 'frames 7,681 to 7,800']);
  await long.stop();
});

await check('a growing capture is followed, until a range is picked', async () => {
  const game = start(writePlaytest, ['live.gpulap', '100000', '200']);
  const written = () => Number(game.output.trim().split('\n').pop());
  const shown = async () => Number(/[\d,]+$/.exec((await page.texts('#subtitle'))[0])?.[0].replace(',', ''));
  await until(() => written() > 50);
  const live = await serve('view', 'live.gpulap');
  await page.open(live.address);
  await page.click('#scopes th button', 'Max');
  const lags = [];
  while (lags.length < 3) {
    const id = written(), begun = Date.now();
    await until(async () => (await shown()) >= id);
    lags.push(Date.now() - begun);
  }
  console.log(`the page is ${lags.join(', ')} ms behind`);
  assert.ok(lags.sort((a, b) => a - b)[1] < 1000);
  assert.equal(await page.focused(), 'Max');
  assert.match((await page.texts('#progress'))[0], /^Live/);
  await page.type('#frames', '10:40', 'Enter');
  await sleep(300);
  assert.equal(await shown(), 40);
  await page.click('#all-frames', 'Follow live');
  assert.ok((await shown()) > 50);
  game.kill();
  await live.stop();
  await until(async () => (await page.texts('#problem'))[0].includes('has ended'));
});
await page.close();
process.exit();
