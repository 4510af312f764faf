// Perfetto's trace processor must arrive at the ledger's totals: from our counters, and by itself from the events.
'use strict';
const assert = require('node:assert');
const { execFileSync } = require('node:child_process');
const { TraceProcessor } = require('../readers/trace_processor.js');

const SCOPES = ['command', 'object', 'cache', 'device', 'instance'];

async function main(makeTrace, folder) {
  if (!folder) {
    console.log('skipped: GPULAP_PERFETTO_DIR is not set');
    process.exit(process.env.CI === 'true' ? 1 : 77);
  }
  const lines = String(execFileSync(makeTrace, ['memory.pftrace'])).trim().split('\n');
  const ours = new Map(lines.map((line) => [line.slice(line.indexOf(' ') + 1), parseInt(line)]));
  const processor = await TraceProcessor.start(folder);
  processor.load('memory.pftrace');
  const theirs = new Map(
    processor.query('select name, value from counter join track on track.id = track_id order by ts, counter.id'),
  );
  for (const [name, bytes] of ours) assert.strictEqual(theirs.get(name), bytes, name);
  for (let type = 0; type < 4; type++) {
    const name = `vulkan.mem.device.memory.type.${type}.allocation`;
    assert.strictEqual(theirs.get(name), ours.get(`Device memory: type ${type}`), name);
  }
  for (const scope of SCOPES) {
    const name = `vulkan.mem.driver.scope.${scope.toUpperCase()}`;
    assert.strictEqual(theirs.get(name), ours.get(`Host memory: scope ${scope}`), name);
  }
  assert.ok(ours.get('Device memory') > 0 && ours.get('Host memory') > 0);
}

main(process.argv[2], process.env.GPULAP_PERFETTO_DIR);
