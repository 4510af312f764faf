// Perfetto's trace processor, as its UI ships it: a web worker around WebAssembly that speaks protobuf.
'use strict';
const assert = require('node:assert');
const fs = require('node:fs');
const path = require('node:path');

// From Perfetto's trace_processor.proto: each method's number, and the fields of its argument and its result.
const APPEND = { method: 1, argument: 101, result: 201 };
const FINALIZE = { method: 2 };
const QUERY = { method: 3, argument: 103, result: 203 };
const RESET = { method: 11, argument: 107 };
const CELL = { INTEGER: 2, DOUBLE: 3, TEXT: 4 };

function varint(number) {
  return number < 128 ? [number] : [(number & 127) | 128, ...varint(number >>> 7)];
}

function sizedField(field, bytes) {
  return Buffer.concat([Buffer.from([...varint((field << 3) | 2), ...varint(bytes.length)]), bytes]);
}

class Reader {
  constructor(bytes = Buffer.alloc(0)) {
    this.bytes = bytes;
    this.at = 0;
  }

  varint() {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.bytes[this.at++];
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return BigInt.asIntN(64, value);
    }
  }

  take(size) {
    return this.bytes.subarray(this.at, (this.at += size));
  }
}

// The values of one field of a message, all of whose fields are varints or have a length.
function valuesOf(message, field) {
  const values = [];
  for (const reader = new Reader(message); reader.at < reader.bytes.length; ) {
    const tag = Number(reader.varint());
    const number = reader.varint();
    const value = (tag & 7) === 2 ? reader.take(Number(number)) : number;
    if (tag >> 3 === field) values.push(value);
  }
  return values;
}

function cellsOf(batch) {
  const integers = new Reader(valuesOf(batch, 2)[0]);
  const doubles = new Reader(valuesOf(batch, 3)[0]);
  const texts = String(valuesOf(batch, 5)[0]).split('\0').values();
  return Array.from(valuesOf(batch, 1)[0] ?? [], (type) => {
    if (type === CELL.INTEGER) return integers.varint();
    if (type === CELL.DOUBLE) return doubles.take(8).readDoubleLE();
    return type === CELL.TEXT ? texts.next().value : '';
  });
}

class TraceProcessor {
  static async start(folder) {
    const wasm = fs.readFileSync(path.join(folder, 'trace_processor.wasm'));
    const worker = { location: { href: 'file:///' } };
    const browser = {
      self: worker,
      importScripts() {},
      WorkerGlobalScope: class {},
      XMLHttpRequest: class {
        response = new Uint8Array(wasm).buffer;
        open() {}
        send() {}
      },
      process: undefined,
      console: { ...console, log() {}, warn() {} },
    };
    const script = fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8');
    new Function(...Object.keys(browser), script)(...Object.values(browser));
    await new Promise((resolve) => setTimeout(resolve));
    const processor = new TraceProcessor();
    worker.onmessage({ data: processor.port });
    return processor;
  }

  sequence = 0;
  replies = [];
  port = { postMessage: (bytes) => this.replies.push(Buffer.from(bytes)) };

  call({ method, argument, result }, bytes) {
    const header = Buffer.from([1 << 3, ...varint(this.sequence++), 2 << 3, method]);
    const request = argument ? Buffer.concat([header, sizedField(argument, bytes)]) : header;
    this.port.onmessage({ data: new Uint8Array(sizedField(1, request)) });
    const results = valuesOf(Buffer.concat(this.replies.splice(0)), 1).flatMap((reply) => valuesOf(reply, result));
    assert.strictEqual(results.flatMap((message) => valuesOf(message, 2)).join(''), '');
    return results;
  }

  load(file) {
    this.call(RESET, Buffer.alloc(0));
    this.call(APPEND, fs.readFileSync(file));
    this.call(FINALIZE);
  }

  // Rows as arrays, with '' for null.
  query(sql) {
    const results = this.call(QUERY, sizedField(1, Buffer.from(sql)));
    const width = valuesOf(results[0], 1).length;
    const cells = results.flatMap((result) => valuesOf(result, 3)).flatMap(cellsOf);
    return Array.from({ length: cells.length / width }, (_, row) => cells.slice(row * width, (row + 1) * width));
  }
}

module.exports = { TraceProcessor };
