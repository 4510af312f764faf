// What a trace viewer must show for a transcript (see ../sinks/transcript.c).
'use strict';
const fs = require('node:fs');

const STATUSES = [
  'timed', 'not executed', 'no capacity', 'unsupported', 'implausible', 'left open', 'sat out', 'filtered',
];
const ACTIONS = ['allocate', 'free', 'bind', 'unbind', 'name', 'move', 'allocation failed'];
const EVENTS = ['begin', 'end', 'instant', 'counter', 'thread name', 'frame mark', 'frames lost', 'events lost'];
const HOST_SCOPES = ['COMMAND', 'OBJECT', 'CACHE', 'DEVICE', 'INSTANCE'];

function unescapeText(text) {
  return Buffer.from(text.replace(/%(..)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16))), 'latin1').toString();
}

// Each method takes the line of its name.
class Expected {
  slices = []; // [track without its lane, name, begin, duration, depth, category]
  untimed = []; // [name, status]
  values = []; // [begin, value]
  arrows = []; // [from, to]
  counters = []; // [name, time, value]
  memoryCounters = [];
  threadNames = new Map();
  memoryTotals = new Map();
  displacedCount = 0;
  waits = []; // [name, end, signaller]
  queueWaits = [];
  submissionEnds = new Map(); // by queue and number
  frameCount = 0;

  site(category) {
    this.category = category;
  }

  frame(_, id, begin, duration, cpuBegin, cpuEnd) {
    this.frameCount++;
    this.queues = [];
    this.scopes = [];
    const span = duration < 0 ? ['GPU frame (not timed)', cpuEnd, 0] : ['GPU frame', begin, duration];
    this.slices.push(['GPU frames', ...span, 0, '']);
  }

  queue(name) {
    this.queues.push(name);
  }

  // A scope lies under its nearest timed ancestor if it fits there, and otherwise at the top of another track.
  scope(name, begin, duration, status, queue, parent, depth) {
    const above = this.scopes[parent]?.nearestTimed;
    const scope = { begin, end: begin + duration, reached: begin, queue, depth: 0, isTimed: status === 0n };
    scope.nearestTimed = scope.isTimed ? scope : above;
    this.scopes.push(scope);
    if (!scope.isTimed) return this.untimed.push([name, STATUSES[status]]);
    if (above?.queue === queue && begin >= above.reached && scope.end <= above.end) {
      scope.depth = above.depth + 1;
      above.reached = scope.end;
    }
    this.displacedCount += scope.depth !== Number(depth);
    this.slices.push([`GPU ${this.queues[queue]}`, name, begin, duration, scope.depth, this.category]);
  }

  detail(_, hasValue, value) {
    if (hasValue && this.scopes.at(-1).isTimed) this.values.push([this.scopes.at(-1).begin, value]);
  }

  submission(_, time, thread, firstScope) {
    this.slices.push([thread, 'gpulap_submit', time, 0, '', '']);
    if (this.scopes[firstScope]?.begin >= time) this.arrows.push([time, this.scopes[firstScope].begin]);
  }

  work(_, number, queue, begin, end) {
    this.waiter = { track: `GPU ${this.queues[queue]} (semaphores)`, begin, frame: this.frameCount };
    if (end !== -1n) this.submissionEnds.set(`${queue} ${number}`, { ...this.waiter, end });
  }

  semaphore(name, isSignal, signaller, queue, number, time) {
    const { track, begin } = this.waiter;
    if (isSignal || begin === -1n) return;
    const by = ['unknown', this.queues[queue], 'host', 'display'][signaller];
    this.slices.push([track, `waited for ${name}`, begin, 0, 0, '']);
    this.waits.push([`waited for ${name}`, begin, by]);
    if (signaller === 1n) this.queueWaits.push([this.waiter, `${queue} ${number}`]);
    if (signaller === 2n) this.addSignal('Host signals', time, begin);
  }

  addSignal(track, time, waitEnd) {
    const shown = time < waitEnd ? time : waitEnd;
    this.slices.push([track, 'signal', shown, 0, 0, '']);
    this.arrows.push([shown, waitEnd]);
  }

  // A signaller may come in a later frame than its waiter, whose own mark can then get no arrow.
  finish() {
    for (const [waiter, key] of this.queueWaits) {
      const signaller = this.submissionEnds.get(key);
      if (signaller) this.addSignal(signaller.track, signaller.end, waiter.begin);
      if (signaller?.frame > waiter.frame) this.slices.push([waiter.track, 'end of wait', waiter.begin, 0, 0, '']);
    }
    return this;
  }

  event(name, time, kindNumber, thread, depth, value) {
    const kind = EVENTS[kindNumber];
    this.time = time;
    if (kind === 'end') this.slices.push([thread, name, time - value, value, depth, this.category]);
    if (kind === 'instant') this.slices.push([thread, name, time, 0, depth, this.category]);
    if (kind === 'counter') this.counters.push([name, time, new Float64Array(BigInt64Array.of(value).buffer)[0]]);
    if (kind === 'thread name') this.threadNames.set(thread, name);
    if (kind === 'frame mark') this.slices.push([thread, 'end of frame', time, 0, '', this.category]);
    if (kind?.endsWith('lost')) this.slices.push(['Lost', kind, time, 0, 0, '']);
  }

  memory(_, action, origin, size, type) {
    this.slices.push(['Memory events', ACTIONS[action], this.time, 0, 0, this.category]);
    if (action > 3 || type < 0) return;
    const name =
      origin === 3n
        ? `vulkan.mem.driver.scope.${HOST_SCOPES[type]}`
        : `vulkan.mem.device.memory.type.${type}.${action < 2 ? 'allocation' : 'bind'}`;
    this.memoryTotals.set(name, (this.memoryTotals.get(name) ?? 0n) + (action % 2n ? -size : size));
    this.memoryCounters.push([name, this.time, this.memoryTotals.get(name)]);
  }
}

function readTranscript(file) {
  const expected = new Expected();
  for (const line of fs.readFileSync(file, 'latin1').split('\n').slice(0, -1)) {
    const [kind, text, ...numbers] = line.split('\t');
    expected[kind]?.(unescapeText(text), ...(kind === 'site' ? [] : numbers.map(BigInt)));
  }
  return expected.finish();
}

module.exports = { readTranscript };
