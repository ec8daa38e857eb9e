import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toTable } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import type { TopologyRecord } from '../../src/model/store.js';
import { Writer } from '../../src/model/wire/writer.js';
import {
  ChunkIndex,
  decodeStates,
  encodeStates,
  messageEnd,
  readMessage,
  writeMessage,
} from '../../src/store/chunk-format.js';
import { isIntact, put } from '../../src/store/record.js';
import { open, scratchDirectory } from './support.js';

const options = { seed: 1, numRuns: 200 };
const text = fc.string({ unit: 'binary', maxLength: 40 });
const bytes = fc.uint8Array({ maxLength: 300 }).map((array) => Buffer.from(array));
const uint32 = fc.nat(2 ** 32 - 1);

const message = fc
  .record({
    exchange: text,
    key: text,
    id: text,
    header: text,
    body: bytes,
    deadLettered: fc.boolean(),
    keys: fc.array(text),
  })
  .map(({ exchange, key, id, header, body, deadLettered, keys }) =>
    Object.assign(Message.of(exchange, key, { messageId: id, headers: toTable({ header }) }, body), {
      deadLettered,
      extraKeys: keys,
    }),
  );

function contentOf({ exchange, routingKey, propertyBytes, body, deadLettered, extraKeys }: Message) {
  return { exchange, routingKey, propertyBytes, body, deadLettered, extraKeys };
}

test('messages written one after another read back as they were', () => {
  fc.assert(
    fc.property(fc.array(message, { maxLength: 4 }), (messages) => {
      const writer = new Writer(1);
      for (const each of messages) writeMessage(writer, each);
      const content = writer.finish();
      const read: Message[] = [];
      for (let at = 0; at < content.length; at = messageEnd(content, at)) read.push(readMessage(content, at));
      expect(read.map(contentOf)).toEqual(messages.map(contentOf));
    }),
    options,
  );
});

test('an index finds each of its rows by slot', () => {
  const row = fc.record({
    slot: fc.nat(511),
    priority: fc.nat(255),
    holder: uint32,
    bodySize: uint32,
    deadline: fc.double(),
  });
  fc.assert(
    fc.property(fc.uniqueArray(row, { selector: ({ slot }) => slot }), uint32, (rows, offset) => {
      const index = ChunkIndex.allocate(rows.length);
      rows.sort((a, b) => a.slot - b.slot);
      for (const [position, each] of rows.entries()) index.set(position, each, offset);
      const found = rows.map(({ slot }) => index.find(slot));
      expect(found.map((at) => [index.row(at), index.offset(at)])).toEqual(rows.map((each) => [each, offset]));
    }),
    options,
  );
});

test('states read back as they were', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(0xffff)), (states) => {
      expect(decodeStates(encodeStates(states))).toEqual(states);
    }),
    options,
  );
});

test('a checksum notices any changed byte of the key or the value', () => {
  fc.assert(
    fc.property(bytes, uint32, fc.nat(), fc.integer({ min: 1, max: 255 }), (payload, id, place, change) => {
      const { key, value } = put('content', id, Buffer.concat([Buffer.alloc(4), payload]));
      const both = Buffer.concat([key, value!]);
      const intact = () => isIntact(both.subarray(0, key.length), both.subarray(key.length));
      expect(intact()).toBe(true);
      both[place % both.length]! ^= change;
      expect(intact()).toBe(false);
    }),
    options,
  );
});

test('topology comes back in order, with exact argument types and names that are not UTF-8', async () => {
  const directory = scratchDirectory();
  const table = new Map([
    ['short', { type: 'short', value: -2 }],
    ['long', { type: 'long', value: 2n ** 62n + 1n }],
    ['big', { type: 'longstr', value: 'x'.repeat(5000) }],
  ] as const as [string, any][]);
  const binding = (routingKey: string): TopologyRecord => ({
    kind: 'binding',
    vhost: 'v',
    definition: { source: 'x', destination: 'q\udcff', destinationType: 'queue', routingKey, arguments: table },
  });
  const common = { durable: true, autoDelete: false, arguments: table };
  const records: TopologyRecord[] = [
    { kind: 'vhost', definition: { name: 'v', description: 'é', tags: ['a'], defaultQueueType: 'quorum' } },
    { kind: 'exchange', vhost: 'v', definition: { name: 'x', type: 'topic', internal: true, ...common } },
    { kind: 'queue', vhost: 'v', definition: { name: 'q\udcff', ...common } },
    ...['z', 'a', 'm'].map(binding),
  ];
  const first = await open(directory);
  for (const record of [...records, binding('gone'), binding('z')]) first.save(record);
  await first.close();
  const second = await open(directory);
  second.forget(binding('gone'));
  await second.close();
  expect([...(await open(directory)).topology()]).toEqual(records);
});
