import { expect, it } from 'vitest';
import { describeFailure, replayTarget } from '../src/index.js';

const death = { queue: 'billing', exchange: 'orders', 'routing-keys': ['placed', 'copy'], reason: 'rejected' };
const fromDeath = { queue: 'billing', exchange: 'orders', routingKey: 'placed', error: 'rejected' };

it("prefers the parked headers to the broker's record", () => {
  const headers = {
    'x-original-queue': 'mail',
    'x-original-exchange': '',
    'x-original-routingKey': 'sent',
    'x-exception-message': 'boom',
    'x-exception-stacktrace': 'at handler',
    'x-death': [death],
  };
  expect(describeFailure(headers, 'dlx', 'dead')).toEqual({
    queue: 'mail',
    exchange: '',
    routingKey: 'sent',
    error: 'boom',
    stack: 'at handler',
  });
});

it('reads a dead letter from its latest death', () => {
  expect(describeFailure({ 'x-death': [death, { queue: 'earlier' }] }, 'dlx', 'dead')).toEqual(fromDeath);
});

it('passes over a header of the wrong type', () => {
  expect(describeFailure({ 'x-original-queue': 7, 'x-original-exchange': {}, 'x-death': [death] })).toEqual(fromDeath);
  for (const odd of [null, 7, 'text', {}, [], [null], ['text'], [{ queue: 1, 'routing-keys': 'key' }]]) {
    expect(describeFailure({ 'x-death': odd }, 'dlx', 'dead')).toEqual({ exchange: 'dlx', routingKey: 'dead' });
  }
});

it.each([
  ['mail', 'billing.parked', 'mail'],
  [undefined, 'billing.parked', 'billing'],
  [undefined, 'springhare.parked', undefined],
  [undefined, 'dead-letters', undefined],
])('replays what failed on %s and waits in %s to %s', (queue, heldIn, target) => {
  expect(replayTarget({ queue }, heldIn)).toBe(target);
});
