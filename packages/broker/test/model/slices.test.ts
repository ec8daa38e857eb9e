import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { toTable } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import { MOST_STEPS } from '../../src/model/pacer.js';
import { binding, createModel } from './support.js';

const COUNT = 3 * MOST_STEPS;
const toTarget = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'target' };
const atLeastOnce = {
  'x-queue-type': 'quorum',
  'x-dead-letter-strategy': 'at-least-once',
  'x-overflow': 'reject-publish',
};

function setUp() {
  const made = createModel();
  const channel = made.session.openChannel(1);
  const fill = (exchange, properties = {}) => {
    for (let index = 0; index < COUNT; index++) {
      channel.publish(Message.of(exchange, 'source', properties, Buffer.from(String(index))));
    }
  };
  return { ...made, channel, fill, target: made.declareQueue('target') };
}

function delay({ vhost, fill }) {
  const flags = { durable: true, autoDelete: false, internal: false };
  const args = toTable({ 'x-delayed-type': 'fanout' });
  vhost.declareExchange({ name: 'x', type: 'x-delayed-message', ...flags, arguments: args });
  vhost.bind(binding('target', ''));
  fill('x', { headers: toTable({ 'x-delay': 10 }) });
}

const expire =
  (args) =>
  ({ declareQueue, fill }) => {
    declareQueue('source', { ...args, ...toTarget, 'x-message-ttl': 10 });
    fill('');
  };

const BURSTS = Object.entries({
  'delays that fall due': delay,
  'expiries in a classic queue': expire({}),
  'expiries in an at-least-once queue': expire(atLeastOnce),
  'rejections by one nack'({ declareQueue, channel, fill }) {
    declareQueue('source', toTarget);
    channel.consume({ queue: 'source' }, { deliver() {} });
    fill('');
    channel.settle(0, true, 'reject');
  },
  'drops under a new length limit'({ declareQueue, access, fill }) {
    declareQueue('source', toTarget);
    fill('');
    const definition = { 'max-length': 0 };
    access.policies.put({ vhost: '/', name: 'p', pattern: '^source$', applyTo: 'all', priority: 0, definition });
  },
});

const inOrder = (queue) => [...queue.entries()].every((entry, index) => String(entry.message.body) === String(index));

test.for(BURSTS)('%s are spread over turns of the event loop, in order', async ([, begin]) => {
  const parts = setUp();
  const { clock, target } = parts;
  begin(parts);
  clock.wakeOnce(10);
  for (let before = 0; before < COUNT; await nextTurn()) {
    expect(target.messageCount - before).toBeLessThanOrEqual(MOST_STEPS);
    before = target.messageCount;
  }
  expect(inOrder(target)).toBe(true);
});

test.for(BURSTS)('%s are all played out when an injected clock is advanced', ([, begin]) => {
  const parts = setUp();
  begin(parts);
  parts.model.turn.run();
  parts.clock.advance(10);
  expect(parts.target.messageCount).toBe(COUNT);
});

test("one queue's backlog of dead letters does not hold up another's", () => {
  const parts = setUp();
  const { declareQueue, channel, clock } = parts;
  expire({})(parts);
  const other = declareQueue('other');
  declareQueue('small', { ...toTarget, 'x-dead-letter-routing-key': 'other', 'x-message-ttl': 10 });
  channel.publish(Message.of('', 'small', {}, Buffer.alloc(0)));
  for (let slice = 0; slice < 2; slice++) clock.wakeOnce(10);
  expect(other.messageCount).toBe(1);
  expect(parts.target.messageCount).toBeLessThan(COUNT);
});

/** Makes the slices the same on any machine. */
function fakeMachineTime() {
  const time = { now: 0 };
  vi.spyOn(performance, 'now').mockImplementation(() => (time.now += 0.01));
  onTestFinished(() => void vi.restoreAllMocks());
  return time;
}

/** Two backlogs expire together, and the consumer of `target` never acks. */
function expireBesideStuckConsumer() {
  const parts = setUp();
  const { declareQueue, channel } = parts;
  const time = fakeMachineTime();
  channel.consume({ queue: 'target', prefetch: 1 }, { deliver() {} });
  expire({})(parts);
  const other = declareQueue('other');
  declareQueue('second', { ...toTarget, 'x-dead-letter-routing-key': 'other', 'x-message-ttl': 10 });
  for (let left = COUNT; left > 0; left--) channel.publish(Message.of('', 'second', {}, Buffer.alloc(0)));
  return { ...parts, other, time };
}

test('dead letters give way to a consumer that they outrun, and those of other queues do not', () => {
  const { clock, target, other } = expireBesideStuckConsumer();
  for (let slice = 0; slice < 4; slice++) clock.wakeOnce(10);
  expect(target.messageCount).toBeGreaterThan(0);
  expect(other.messageCount).toBeGreaterThan(4 * target.messageCount);
  clock.advance(10);
  expect([target.messageCount + target.unackedCount, other.messageCount]).toEqual([COUNT, COUNT]);
});

test('on a busy broker, dead letters get their share of the time although their consumer is stuck', () => {
  const { clock, target, other, time } = expireBesideStuckConsumer();
  for (let slice = 0; slice < 4; slice++, time.now += 50) clock.wakeOnce(10);
  expect(target.messageCount).toBeGreaterThan(other.messageCount / 2);
});

test('dead letters give way to those of the next queue in a chain', () => {
  const { model, declareQueue, channel, fill, clock, target } = setUp();
  fakeMachineTime();
  const middle = declareQueue('middle', toTarget);
  declareQueue('source', { ...toTarget, 'x-dead-letter-routing-key': 'middle' });
  fill('');
  for (let left = COUNT; left > 0; left--) channel.publish(Message.of('', 'middle', {}, Buffer.alloc(0)));
  for (let left = COUNT; left > 0; left--) for (const name of ['source', 'middle']) channel.get(name, false);
  channel.settle(0, true, 'reject');
  model.turn.run();
  expect(target.messageCount).toBeGreaterThan(4 * middle.messageCount);
  clock.advance(0);
  expect([middle.messageCount, target.messageCount]).toEqual([COUNT, COUNT]);
});
