// What the tests of `gpulap view` and of the page share: a folder, processes that end with the test, and the server.
import assert from 'node:assert/strict';
import {execFileSync, spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';

export const [gpulap, writeScene, writePlaytest] = process.argv.slice(2);
export const folder = mkdtempSync(join(tmpdir(), 'gpulap-view-'));
process.chdir(folder);

const children = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(folder, {recursive: true, force: true, maxRetries: 10});
});

export function skip(reason) {
  console.log(reason);
  process.exit(process.env.CI === 'true' ? 1 : 77);
}

/** Starts a program. What it has printed so far is in its `output` and `errors`. */
export function start(program, words, options = {}) {
  const child = Object.assign(spawn(program, words, options), {output: '', errors: ''});
  child.stdout?.on('data', text => (child.output += text));
  child.stderr?.on('data', text => (child.errors += text));
  child.ended = once(child, 'close').then(([code]) => code);
  children.push(child);
  return child;
}

/** Waits until `find` gives something, and returns that. */
export async function until(find, what = String(find)) {
  for (const deadline = Date.now() + 30000; Date.now() < deadline; await sleep(10)) {
    const found = await find();
    if (found) return found;
  }
  assert.fail(`timed out: ${what}`);
}

export const run = (program, ...words) => execFileSync(program, words.map(String), {maxBuffer: 1 << 28, stdio: 'pipe'});
export const commandJson = (...words) => JSON.parse(run(gpulap, ...words, '--json'));

/** Runs a command that serves the page. */
export async function serve(...words) {
  const child = start(gpulap, words);
  const address = await until(() => {
    if (child.errors.includes('libmicrohttpd')) skip(child.errors);
    assert.equal(child.exitCode, null, child.errors);
    return /http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\//.exec(child.output + child.errors)?.[0];
  });
  const get = (name, parameters = {}) => fetch(`${address}${name}?${new URLSearchParams(parameters)}`);
  const ask = async (name, parameters) => {
    const reply = await get(name, parameters);
    assert.equal(reply.status, 200, reply.ok ? '' : await reply.text());
    return reply.json();
  };
  const captures = async () => (await ask('captures')).captures;
  const reach = state => until(async () => (await captures()).every(capture => capture.state === state), state);
  /* With code 0 a sanitiser has found nothing. */
  const stop = async (code = 0) => {
    child.kill('SIGINT');
    assert.equal(await child.ended, code, child.errors);
  };
  return {child, address, get, ask, captures, reach, stop};
}

export async function check(name, test) {
  const begun = Date.now();
  await test();
  console.log(`ok ${name} (${Date.now() - begun} ms)`);
}
