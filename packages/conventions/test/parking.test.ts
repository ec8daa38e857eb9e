import { expect, it } from 'vitest';
import { describeFailure, replayTarget } from '../src/index.js';

const death = { queue: 'billing', exchange: 'orders', 'routing-keys': ['placed', 'copy'], reason: 'rejected' };
const fromDeath = { queue: 'billing', exchange: 'orders', routingKey: 'placed', error: 'rejected', undelivered: false };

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
    undelivered: false,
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
    expect(describeFailure({ 'x-death': odd }, 'dlx', 'dead')).toEqual({
      exchange: 'dlx',
      routingKey: 'dead',
      undelivered: false,
    });
  }
});

it('knows an undelivered message by its header, unless it has failed on a queue since', () => {
  const headers = { 'springhare-undelivered': true, 'x-death': [death] };
  expect(describeFailure(headers)).toMatchObject({ undelivered: true, queue: undefined });
  expect(replayTarget(describeFailure(headers), 'springhare.delay.parked')).toBeUndefined();
  expect(describeFailure({ ...headers, 'x-original-queue': 'mail' })).toMatchObject({
    undelivered: false,
    queue: 'mail',
  });
  expect(describeFailure({ ...headers, 'springhare-undelivered': 'true' })).toEqual(fromDeath);
});

it.each([
  ['mail', 'billing.parked', 'mail'],
  [undefined, 'billing.parked', 'billing'],
  [undefined, 'springhare.parked', undefined],
  [undefined, 'dead-letters', undefined],
])('replays what failed on %s and waits in %s to %s', (queue, heldIn, target) => {
  expect(replayTarget({ queue }, heldIn)).toBe(target);
});
