// Loads our Perfetto and JSON traces into Perfetto's trace processor, and compares all that it finds with what the
// sinks were given.   usage: node compare.js MAKE_TRACES [RENDERER]
'use strict';
const assert = require('node:assert');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { readTranscript } = require('./expected.js');
const { TraceProcessor } = require('./trace_processor.js');

const [makeTraces, renderer] = process.argv.slice(2);

function assertSameRows(what, found, expected) {
  const [left, right] = [found, expected].map((rows) => rows.map((row) => row.join(' | ')).sort());
  for (let i = 0; i < Math.max(left.length, right.length); i++)
    assert.strictEqual(left[i], right[i], `${what}: found\n${left[i]}\nbut expected\n${right[i]}`);
}

function compareSlices(trace, file, expected) {
  const rows = trace.query(`
    select coalesce(thread.name, track.name), tid, slice.name, ts, dur, depth, category,
           coalesce(extract_arg(slice.arg_set_id, 'debug.status'), extract_arg(slice.arg_set_id, 'args.status'))
    from slice join track on track.id = track_id
    left join thread_track on thread_track.id = track_id left join thread using (utid)`);
  const slices = [];
  const untimed = [];
  for (const [track, tid, shownName, begin, duration, depth, category, status] of rows) {
    const name = shownName === '[No name]' ? '' : shownName;
    const place = tid !== '' && tid < 2000000000 ? tid : track.replace(/ \(\d+\)$/, '');
    const liesInAnyScope = name === 'gpulap_submit' || name === 'end of frame';
    if (track.endsWith('(not timed)')) untimed.push([name, status]);
    else slices.push([place, name, begin, duration, liesInAnyScope ? '' : depth, category]);
  }
  assertSameRows(`${file}: slices`, slices, expected.slices);
  assertSameRows(`${file}: scopes without a time`, untimed, expected.untimed);
}

function compareTrace(trace, file, expected) {
  const compare = (what, rows, sql) => assertSameRows(`${file}: ${what}`, trace.query(sql), rows);
  const isJson = file.endsWith('.json');
  if (isJson) JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(file)));
  trace.load(file);
  compare('import errors', [], `select name, value from stats where value > 0 and severity != 'info'`);
  compareSlices(trace, file, expected);
  compare('thread names', [...expected.threadNames],
    'select tid, name from thread where tid > 0 and tid < 2000000000 and name is not null');
  compare('arrows', expected.arrows,
    'select a.ts, b.ts from flow join slice a on a.id = slice_out join slice b on b.id = slice_in');
  compare('waits', expected.waits, `
    select name, ts, string_value from slice join args using (arg_set_id)
    where key in ('debug.signalled_by', 'args.signalled_by')`);
  compare('values', expected.values, `
    select ts, int_value from slice join args using (arg_set_id) where key in ('debug.value', 'args.value')
    and arg_set_id not in (select arg_set_id from args where key in ('debug.status', 'args.status'))`);

  // A JSON counter is named after its event and its one argument.
  const counters = trace.query('select name, ts, value from counter join counter_track on counter_track.id = track_id');
  assertSameRows(
    `${file}: counters`,
    counters.map(([name, ...sample]) => [isJson ? name.replace(/ \w+$/, '') : name, ...sample]),
    [...expected.counters, ...(isJson ? [] : expected.memoryCounters)],
  );
}

async function main() {
  const folder = process.env.GPULAP_PERFETTO_DIR;
  if (!folder) {
    console.log("skipped: set GPULAP_PERFETTO_DIR to the folder of Perfetto's trace_processor.wasm");
    process.exit(process.env.CI === 'true' ? 1 : 77);
  }
  const trace = await TraceProcessor.start(folder);
  if (renderer) execFileSync(renderer, ['--frames', '10', '--size', '64x36', '--trace', 'renderer.gpulap']);
  const runs = renderer
    ? [['capture', 'renderer.gpulap']]
    : [['story', '1'], ['story', '2'], ['mock', '1'], ['names', '16500']];
  for (const [kind, argument] of runs) {
    execFileSync(makeTraces, [kind, kind, argument], { stdio: 'inherit' });
    const expected = readTranscript(`${kind}.txt`);
    assert.ok(expected.slices.length > 100);
    assert.strictEqual(expected.displacedCount > 0, kind === 'story', 'only the story has scopes that do not nest');
    for (const extension of ['pftrace', 'json']) compareTrace(trace, `${kind}.${extension}`, expected);
    console.log(`${kind} ${argument}: ${expected.slices.length} slices and ${expected.arrows.length} arrows agree`);
  }
}

main();
