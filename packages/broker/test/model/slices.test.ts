import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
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
