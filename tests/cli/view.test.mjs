// The server of `gpulap view`, against the other commands: node view.test.mjs GPULAP WRITE_SCENE WRITE_PLAYTEST
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {appendFileSync, copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, utimesSync, writeFileSync} from 'node:fs';
import {request} from 'node:http';
import {check, commandJson, gpulap, run, serve, until, writePlaytest, writeScene} from './viewer.mjs';

const MIB = 1 << 20;
const sum = values => values.reduce((a, b) => a + b, 0);

/** All that `expected` has is in `actual`, but for the keys that the page goes without or that are `skipped`. */
function assertHas(actual, expected, skipped = [], place = '') {
  if (expected === null || typeof expected !== 'object') return assert.equal(actual, expected, `${place}: ${actual}, not ${expected}`);
  if (Array.isArray(expected)) assert.equal(actual.length, expected.length, place);
  const isOptional = key => ['path', 'category', 'file', 'line', 'sat_out'].includes(key) || (expected[key] ?? null) === null;
  for (const key of Object.keys(expected))
    if (!skipped.includes(key) && (key in actual || !isOptional(key)))
      assertHas(actual[key], expected[key], skipped, `${place}.${key}`);
}

run(writePlaytest, 'game.gpulap', 12000);
run(writeScene, 'renamed.gpulap', 1200, 'draw ', 0, 0, -400); // so many names that the file's tables start again
run(writeScene, 'budget.gpulap', 6000, 'fog', 50, 7, 20);
const server = await serve('view', 'game.gpulap', 'renamed.gpulap', 'budget.gpulap');
await server.reach('ended');

await check('the whole capture has the figures of report', async () => {
  for (const [capture, file] of [[0, 'game.gpulap'], [2, 'budget.gpulap']])
    assertHas(await server.ask('report', {capture}), commandJson('report', file));
});

await check('a range has the figures of report --frames', async () => {
  const ranges = [
    [0, 'game.gpulap', [':300', '2:2', '990:1010', '5400:5400', '6001:7000', '7750:9403', '11990:']],
    [1, 'renamed.gpulap', ['3:9', '500:520', '1190:']],
    [2, 'budget.gpulap', [':50', '20:200', '4000:5000']],
  ];
  for (const [capture, file, list] of ranges) {
    for (const frames of list) {
      const seen = await server.ask('report', {capture, frames}), expected = commandJson('report', file, '--frames', frames);
      assertHas(seen, expected, ['memory', 'notes', 'verdict'], `${file} ${frames}`);
      assertHas(seen.memory.growth, expected.memory.growth);
      const aboutTime = ({verdict}) => verdict.filter(sentence => !/memory/i.test(sentence));
      assert.deepEqual(aboutTime(seen), aboutTime(expected));
    }
  }
});

await check('memory is that of the range, with what was allocated before it', async () => {
  const alive = async frames => {
    const {peak} = (await server.ask('memory', {frames})).memory;
    return [peak.size_bytes / MIB, peak.frame, ...peak.groups.map(group => `${group.count} ${group.name ?? group.memory_name}`)];
  };
  assert.deepEqual(await alive('1500:1500'), [615, 1500, '1 scratch', '1 level', '15 tile #']);
  assert.deepEqual(await alive('1501:1501'), [115, 1501, '1 level', '15 tile #']);
  assert.deepEqual(await alive('9050:9999'), [199, 9900, '1 level', '99 tile #']);
  for (let id = 2050; id < 12000; id += 1000) assert.equal((await alive(`${id}:${id}`))[0], 100 + Math.floor(id / 100));
  const [counter] = (await server.ask('report', {frames: '9050:9999'})).memory.counters;
  assert.deepEqual([counter.peak_bytes / MIB, counter.by_frame.first, counter.by_frame.max[0] / MIB], [199, 9050, 190]);
});

await check('a frame has the verdict of report, and every thread and queue', async () => {
  for (const id of [2, 7250, 7400, 7700, 12000]) {
    const frames = `${id}:${id}`, frame = await server.ask('frame', {frames});
    const report = commandJson('report', 'game.gpulap', '--frames', frames);
    assert.deepEqual([frame.time.duration_ns, frame.time.bound, frame.gpu_ns, frame.hitches],
                     [report.frames.time.max_ns, Object.keys(report.bound_frames).find(bound => report.bound_frames[bound]),
                      report.frames.gpu.max_ns, report.hitches]);
    assert.equal(frame.cpu_end_ns - frame.cpu_begin_ns, frame.time.duration_ns);
    const own = frame.gpu_scopes.filter(scope => scope[5] === id).map(([, , name, begin, end]) => [name, end - begin]);
    assert.deepEqual(own, report.scopes.map(scope => [scope.name, scope.max_ns]));
    const inFrame = ([, , begin, end]) => Math.max(Math.min(end, frame.cpu_end_ns) - Math.max(begin, frame.cpu_begin_ns), 0);
    assert.equal(sum(frame.gaps.map(inFrame)), sum(report.gaps.map(gap => gap.total_ns)));
  }
  const frame = await server.ask('frame', {frames: '7700:7700'});
  assert.deepEqual(frame.thread_names.sort(), [[7, 'main'], [9, 'streamer']]);
  const [, , , begin, end] = frame.cpu_scopes.find(scope => scope[2] === 'stream level');
  assert.ok(begin < -1e9 && end === null);
  assert.ok(frame.cpu_scopes.some(scope => scope[5]), 'a wait');
  assert.ok(frame.gaps.some(([, cause]) => cause === 'waiting for "upload" from the host'));
  const late = await server.ask('frame', {capture: 1, frames: '1100:1100'});
  assert.equal(late.gpu_scopes.filter(([, , name, , , id]) => id === 1100 && /^draw .*1100/.test(name)).length, 400);
});

await check('a scope with no time to show is listed only as the parent of one that has', async () => {
  for (let id = 4000; id < 4007; id++) {
    const scopes = (await server.ask('frame', {capture: 2, frames: `${id}:${id}`})).gpu_scopes;
    assert.ok(scopes.length);
    scopes.forEach(([, depth, name, begin], index) => assert.ok(begin !== null || scopes[index + 1]?.[1] > depth, name));
  }
});

await check("a scope's history adds up to its row", async () => {
  const frames = '6001:9000', report = commandJson('report', 'game.gpulap', '--frames', frames);
  for (const scope of [...report.scopes, ...report.cpu_scopes]) {
    const {series, histogram} = await server.ask('scope', {frames, path: scope.path, ...(scope.queue && {queue: scope.queue})});
    assert.equal(Math.max(...series.max), scope.max_ns, scope.path);
    assert.equal(sum(histogram.map(bucket => bucket[2])), scope.frames, scope.path);
  }
  const {series} = await server.ask('scope', {frames, path: 'update/physics'});
  assert.equal(series.max_at[series.max.indexOf(Math.max(...series.max))] % 500, 250);
  assert.deepEqual((await server.ask('scope', {frames, path: 'scene/light', queue: report.scopes[0].queue})).histogram, []);
});

await check('a comparison is that of diff', async () => {
  assertHas(await server.ask('diff', {old_frames: '4001:5000', frames: '5001:6000'}),
            commandJson('diff', 'game.gpulap', 'game.gpulap', '--frames', '4001:5000', '--frames', '5001:6000'), ['peak_memory']);
  assert.deepEqual(await server.ask('diff', {old_capture: 0, capture: 2}), commandJson('diff', 'game.gpulap', 'budget.gpulap'));
});

await check('a trace is that of convert, or a part of it', async () => {
  const trace = async parameters => Buffer.from(await (await server.get('trace', parameters)).arrayBuffer());
  assert.ok((await trace({})).equals(run(gpulap, 'convert', 'game.gpulap', '-o', '-', '--format', 'pftrace')));
  const part = (await trace({capture: 1, frames: '700:702'})).toString('latin1');
  const ids = new Set([...part.matchAll(/draw +\d+\.(\d{3})/g)].map(match => match[1]));
  assert.deepEqual([...ids], ['700', '701', '702']);
});

await check('only its own page gets an answer', async () => {
  const {port, pathname} = new URL(server.address);
  const status = (path, headers = {}, method = 'GET') => new Promise((resolve, reject) =>
    request({host: '127.0.0.1', port, path, headers, method}, reply => resolve(reply.resume().statusCode)).on('error', reject).end());
  assert.equal(await status(pathname), 200);
  assert.equal(await status(pathname, {Host: 'localhost:9', Origin: 'http://localhost:9'}), 200, 'through a tunnel');
  for (const path of ['/', '/captures', pathname.slice(0, -2), `/${'0'.repeat(32)}/`]) assert.equal(await status(path), 403, path);
  for (const Host of ['example.test', `localhost.example.test:${port}`, '127.0.0.1:80@example.test'])
    assert.equal(await status(pathname, {Host}), 403, Host);
  for (const Origin of ['http://example.test', 'null', 'http://127.0.0.1:9']) assert.equal(await status(pathname, {Origin}), 403, Origin);
  for (const name of ['game.gpulap', '../game.gpulap', 'report/']) assert.equal(await status(pathname + name), 404, name);
  assert.equal(await status(`${pathname}report`, {}, 'POST'), 405);
  assert.notEqual(await status(`${pathname}report?${'x'.repeat(100000)}`).catch(() => 0), 200);
  assert.match((await server.get('')).headers.get('content-security-policy'), /^default-src 'none'; script-src 'self';/);
  const listening = readFileSync('/proc/net/tcp', 'utf8').split('\n').map(line => line.trim().split(/\s+/))
    .filter(([, local, , state]) => state === '0A' && parseInt(local.split(':')[1], 16) === Number(port));
  assert.deepEqual(listening.map(([, local]) => local.split(':')[0]), ['0100007F']);
});

await check('a bad question is refused with its cause', async () => {
  for (const [name, parameters, status, cause] of [
    ['report', {frames: '9:3'}, 400, "frames takes the earlier frame first, not '9:3'"],
    ['report', {frames: '20000:'}, 404, 'the capture game.gpulap has only frames 1 to 12000'],
    ['report', {capture: 3}, 404, 'there is no capture 3'],
    ['diff', {old_capture: -1}, 400, "old_capture takes a whole number, not '-1'"],
    ['frame', {frames: '1:2'}, 400, 'frames takes one frame here, as in 100:100'],
    ['scope', {}, 400, 'path is missing'],
  ]) {
    const reply = await server.get(name, parameters);
    assert.deepEqual([reply.status, await reply.text()], [status, cause]);
  }
  writeFileSync('text.gpulap', 'no capture at all');
  for (const [words, cause] of [
    [['missing.gpulap'], /cannot open missing/], [['text.gpulap'], /not a .gpulap capture/], [['-'], /not a regular file/],
    [['game.gpulap', '--port', new URL(server.address).port], /cannot listen/], [['game.gpulap', '--port', '70000'], /65535/],
  ]) {
    const {status, stderr} = spawnSync(gpulap, ['view', ...words], {encoding: 'utf8', timeout: 20000});
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
});
await server.stop();

await check('a folder stands for its captures', async () => {
  mkdirSync('playtest');
  for (const name of ['b', 'a']) run(writePlaytest, `playtest/${name}.gpulap`, 10);
  const folder = await serve('view', 'playtest');
  assert.deepEqual((await folder.captures()).map(capture => capture.name), ['playtest/a.gpulap', 'playtest/b.gpulap']);
  await folder.stop();
});

await check('a file that grows by odd pieces is never damaged, and a new one is read afresh', async () => {
  const bytes = readFileSync('game.gpulap');
  writeFileSync('copy.gpulap', bytes.subarray(0, 5));
  const copy = await serve('view', 'copy.gpulap');
  for (let at = 5; at < bytes.length; at += 100003) {
    await copy.reach('live');
    appendFileSync('copy.gpulap', bytes.subarray(at, at + 100003));
    await copy.ask('report', {frames: ':20'});
  }
  await copy.reach('ended');
  assertHas(await copy.ask('report'), commandJson('report', 'copy.gpulap'));
  const becomes = (state, last) => until(async () => (await copy.captures()).find(at => at.state === state && last(at.last_id)));
  copyFileSync('budget.gpulap', 'copy.gpulap');
  await becomes('ended', id => id === 6000);

  const replace = content => {
    writeFileSync('next.gpulap', content);
    utimesSync('next.gpulap', 0, 0);
    renameSync('next.gpulap', 'copy.gpulap');
  };
  replace(bytes.subarray(0, bytes.length >> 1));
  await becomes('cut short', id => id > 4000);
  assertHas(await copy.ask('report'), commandJson('report', 'copy.gpulap'));
  replace(Buffer.from(bytes).fill(0, bytes.length >> 2, (bytes.length >> 2) + 50));
  await becomes('damaged', id => id > 1000 && id < 4000);
  assert.equal((await copy.ask('report', {frames: '1:500'})).frames.count, 500);
  await copy.stop();
});

await check('run --view is at most a second behind, and outlasts the program', async () => {
  const live = await serve('run', '--view', '-o', 'run.gpulap', '--', 'sh', '-c',
                           `ls -l /proc/self/fd >descriptors; "$0" "$GPULAP_OUTPUT" 300 100; exit 3`, writePlaytest);
  const written = () => Number(live.child.output.trim().split('\n').pop());
  await until(() => written() > 20);
  for (let turn = 0; turn < 3; turn++) {
    const id = written(), begun = Date.now();
    await until(async () => (await live.captures())[0]?.last_id >= id);
    assert.equal((await live.ask('frame', {frames: `${id}:${id}`})).id, id);
    assert.ok(Date.now() - begun < 1000, `${Date.now() - begun} ms behind`);
  }
  await until(() => live.child.errors.includes('until Ctrl+C'));
  await live.reach('ended');
  assert.ok(existsSync('run.gpulap'));
  assertHas(await live.ask('report', {frames: '100:200'}), commandJson('report', 'run.gpulap', '--frames', '100:200'), ['capture', 'memory', 'verdict']);
  const sockets = readFileSync('descriptors', 'utf8').split('\n').filter(line => /socket:/.test(line) && !/ [012] -> /.test(line));
  assert.deepEqual(sockets, []);
  await live.stop(3);
});
process.exit();
