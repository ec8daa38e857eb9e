import { expect, test } from 'vitest';
import { TypeRegistry } from '../src/conversion/index.js';
import { HandlerTable } from '../src/listener/handler-table.js';
import { Message } from '../src/message.js';

class Animal {}
class Dog extends Animal {}
class Puppy extends Dog {}
class Stone {}

function tableOf(handlers) {
  const types = new TypeRegistry();
  for (const type of [Animal, Dog, Puppy, Stone]) types.register(type);
  const described = Object.entries(handlers).map(([name, handler]: any) => ({ name, invoke: () => {}, ...handler }));
  const table = new HandlerTable('zoo', described, types);
  return (__TypeId__, receivedRoutingKey = '', more = {}) =>
    table.select(
      new Message(Buffer.alloc(0), {
        contentType: 'application/json',
        receivedRoutingKey,
        headers: { __TypeId__, ...more },
      }),
    ).name;
}

test('chooses the most specific type, and the default for the rest', () => {
  const select = tableOf({
    animal: { type: Animal },
    dog: { type: Dog },
    dogs: { type: [Dog] },
    rest: { isDefault: true },
  });
  expect(['Animal', 'Dog', 'Puppy', 'Stone', 'Unknown'].map((type) => select(type))).toEqual([
    'animal',
    'dog',
    'dog',
    'rest',
    'rest',
  ]);
  expect(select('java.util.ArrayList', '', { __ContentTypeId__: 'Puppy' })).toBe('dogs');
});

test('gives a sole or default handler everything that is not known to be of an unrelated class', () => {
  for (const select of [
    tableOf({ dog: { type: Dog } }),
    tableOf({ dog: { type: Dog, isDefault: true }, text: { type: String } }),
  ]) {
    expect(['Animal', 'Puppy', 'Unknown', undefined].map((type) => select(type))).toEqual(Array(4).fill('dog'));
    expect(() => select('Stone')).toThrow(/no handler for type "Stone"/);
  }
  const lists = tableOf({ dogs: { type: [Dog] } });
  expect(lists('java.util.ArrayList', '', { __ContentTypeId__: 'Unknown' })).toBe('dogs');
  expect(() => lists('java.util.ArrayList', '', { __ContentTypeId__: 'Stone' })).toThrow(/of "Stone"/);
  for (const type of [String, Object]) expect(tableOf({ any: { type } })('Stone')).toBe('any');
});

test('chooses the most specific routing key, whatever a foreign type header says', () => {
  const select = tableOf({
    all: { routingKey: '#' },
    deep: { routingKey: 'dog.#', type: Dog },
    one: { routingKey: 'dog.*', type: Dog },
    exact: { routingKey: 'dog.fed', type: Dog },
  });
  expect(['dog.fed', 'dog.lost', 'dog.a.b', 'cat'].map((key) => select('com.example.Hound', key))).toEqual([
    'exact',
    'one',
    'deep',
    'all',
  ]);
  expect(select('Stone', 'dog.fed')).toBe('all');
});

test('tells types apart under one routing key, and does not guess between them', () => {
  const select = tableOf({ dog: { routingKey: 'k', type: Dog }, stone: { routingKey: 'k', type: Stone } });
  expect([select('Dog', 'k'), select('Stone', 'k')]).toEqual(['dog', 'stone']);
  expect(() => select(undefined, 'k')).toThrow(/no handler/);
  expect(() => select('Dog', 'other')).toThrow(/"Dog" with routing key "other"/);
});

test.each([
  [{ type: Dog }, { type: Dog }],
  [{ type: Object }, {}],
  [{ isDefault: true }, { isDefault: true }],
  [{ routingKey: 'a.*' }, { routingKey: '*.b' }],
])('refuses the ambiguous pair %#', (first, second) => {
  expect(() => tableOf({ first, second })).toThrow(/zoo: first and second/);
});
