import { expect, test } from 'vitest';
import { toTable } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import { binding } from '../model/support.js';
import { startAfterCrash, startBroker } from './brokers.js';
import { scratchDirectory } from './support.js';

const PARKED = 'springhare.delay.parked';
const vhostOf = (broker) => broker.model.vhosts.get('/');
const exchange = (type, args = {}) => ({
  name: 'later',
  type,
  durable: true,
  autoDelete: false,
  internal: false,
  arguments: toTable(args),
});

/** A broker with five delayed messages, and a queue that takes only two. */
async function start(queue, delay) {
  const dataDir = scratchDirectory();
  const broker = await startBroker({ dataDir });
  const vhost = vhostOf(broker);
  vhost.declareExchange(exchange('x-delayed-message', { 'x-delayed-type': 'fanout' }));
  const args = toTable({ 'x-max-length': 2, 'x-overflow': 'reject-publish' });
  vhost.declareQueue({ name: queue, durable: true, autoDelete: false, arguments: args });
  vhost.bind({ ...binding(queue, ''), source: 'later' });
  const channel = broker.model.openSession({ user: 'guest', vhost: '/' }).openChannel(1);
  const properties = { deliveryMode: 2, headers: toTable({ 'x-delay': delay }) };
  for (const body of '01234') channel.publish(Message.of('later', '', properties, Buffer.from(body)));
  return { broker, vhost, dataDir };
}

async function receiveFive(broker, queue) {
  const received = [];
  const channel = broker.model.openSession({ user: 'guest', vhost: '/' }).openChannel(1);
  channel.consume({ queue, noAck: true }, { deliver: (message) => received.push(message) });
  await expect.poll(() => received.map(({ body }) => body).join('')).toBe('01234');
  return received;
}

test('messages that wait for room survive a crash', async () => {
  const { broker, vhost, dataDir } = await start('q', 1);
  await expect.poll(() => vhost.queue('q').messageCount).toBe(2);
  const after = await startAfterCrash(broker, dataDir);
  await receiveFive(after.broker, 'q');
  expect(vhostOf(after.broker).exchange('later').delays.size).toBe(0);
});

test("a deleted exchange's messages are parked after a crash, although another has taken its name", async () => {
  const { broker, vhost, dataDir } = await start(PARKED, 3_600_000);
  vhost.deleteExchange(vhost.exchange('later'));
  vhost.declareExchange(exchange('topic'));
  const second = await startAfterCrash(broker, dataDir);
  const names = [...vhostOf(second.broker).exchanges.keys()];
  expect(names.filter((name) => name.includes('later'))).toEqual(['later']);
  expect(vhostOf(second.broker).exchange('later').definition.type).toBe('topic');
  const received = await receiveFive(second.broker, PARKED);
  expect(received.at(-1).header('x-original-exchange').value).toBe('later');

  const third = await startAfterCrash(second.broker, second.dataDir);
  expect([vhostOf(third.broker).delays.size, vhostOf(third.broker).queue(PARKED).messageCount]).toEqual([0, 0]);
});
