import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EMPTY_TABLE, plainTable } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import { binding, createModel } from './support.js';

const text = (routingKey, body, properties = {}) => Message.of('', routingKey, properties, Buffer.from(body));
const bodies = (queue) => Array.from(queue.entries(), (entry) => queue.outgoing(entry).body.toString());
const toGrave = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'grave' };

const queueArguments = fc
  .tuple(
    fc.constantFrom<object>({}, { 'x-max-priority': 5 }, { 'x-queue-type': 'quorum', 'x-delivery-limit': 1 }),
    fc.record(
      {
        'x-message-ttl': fc.nat(100),
        'x-max-length': fc.nat(5),
        'x-overflow': fc.constantFrom('drop-head', 'reject-publish-dlx'),
        'x-single-active-consumer': fc.boolean(),
      },
      { requiredKeys: [] },
    ),
  )
  .map(([type, limits]) => ({ ...type, ...limits, ...toGrave }));
const names = 'publish publish publish consume cancel ack ack requeue reject recover reopen wait congest'.split(' ');
const script = fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(1), fc.nat(99)), { size: 'large' });

test('whatever is done to a queue, each message ends up acked, waiting or dead-lettered, exactly once', {
  timeout: 180_000,
}, () => {
  fc.assert(
    fc.property(queueArguments, script, (args, steps) => {
      const { model, vhost, session, clock, logger, declareQueue } = createModel();
      const [queue, grave] = [declareQueue('q', args), declareQueue('grave')];
      const channels = [session.openChannel(0), session.openChannel(1)];
      const [published, acked]: [string[], string[]] = [[], []];
      // The event loop does not turn here, so the clock must start each next slice of work.
      const playOut = () => {
        model.turn.run();
        clock.advance(0);
      };
      for (const [step, number, value] of steps) {
        const channel = channels[number]!;
        const delivery = channel.unacked.list()[value % channel.unacked.size];
        if (step === 'publish') {
          published.push(`m${published.length}`);
          channel.publish(text('q', published.at(-1), { priority: value % 8 }));
        } else if (step === 'consume') channel.consume({ queue: 'q', prefetch: value % 3 }, { deliver() {} });
        else if (step === 'cancel') channel.cancel([...channel.consumers.keys()][value % 2] ?? '');
        else if (step === 'recover') channel.recover();
        else if (step === 'wait') clock.advance(value);
        else if (step === 'congest' && number) session.congested = true;
        else if (step === 'congest') session.resume();
        else if (step === 'reopen') {
          channel.close();
          channels[number] = session.openChannel(number);
        } else if (delivery) {
          if (step === 'ack') acked.push(queue.outgoing(delivery.entry).body.toString());
          channel.settle(delivery.tag, false, step as any);
        }
        if (value % 4 === 0) continue;
        playOut();
        const consumers = [...queue.consumers.all];
        const overfull = consumers.some(({ prefetch, unacked }) => prefetch > 0 && unacked > prefetch);
        const outranked = queue.consumers.singleActive || session.congested;
        const idle = !outranked && consumers.some(({ prefetch, unacked }) => prefetch === 0 || unacked < prefetch);
        if (overfull || (idle && queue.messageCount > 0)) throw new Error('A consumer is overfull, or left idle.');
      }
      session.close();
      playOut();
      expect([...acked, ...bodies(queue), ...bodies(grave)].sort()).toEqual(published.sort());
      expect([queue.unackedCount, queue.consumers.count, queue.messageCount]).toEqual([0, 0, bodies(queue).length]);
      model.deleteVhost(vhost);
      expect([model.memory.used, logger.lines.error]).toEqual([0, []]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('queues that share a prefetch take turns', () => {
  const { model, session, declareQueue } = createModel();
  const channel = session.openChannel(1);
  const seen: string[] = [];
  channel.qos(1, true);
  for (const name of ['a', 'b']) {
    declareQueue(name);
    for (let count = 0; count < 3; count++) channel.publish(text(name, name));
    channel.consume({ queue: name }, { deliver: (message) => seen.push(message.routingKey) });
  }
  for (let tag = 1; tag <= 6; tag++) {
    model.turn.run();
    channel.settle(tag, false, 'ack');
  }
  expect(seen.join('')).toBe('ababab');
});

test('an at-least-once queue keeps a dead letter that nothing takes, holds up no other, and tries it again', () => {
  const { model, vhost, session, clock, declareQueue } = createModel();
  const strategy = { 'x-dead-letter-strategy': 'at-least-once', 'x-overflow': 'reject-publish' };
  const source = { 'x-queue-type': 'quorum', 'x-message-ttl': 10, 'x-dead-letter-exchange': '', ...strategy };
  const [level, present] = [declareQueue('level', source), declareQueue('present')];
  vhost.bind({ ...binding('level', ''), source: 'amq.fanout' });
  const channel = session.openChannel(1);
  for (const key of ['absent', 'present']) channel.publish(Message.of('amq.fanout', key, {}, Buffer.from(key)));
  clock.advance(10);
  expect([bodies(present), level.deadLetters.stuckCount]).toEqual([['present'], 1]);

  const absent = declareQueue('absent');
  clock.advance(180_000);
  model.turn.run();
  expect([bodies(absent), level.deadLetters.stuckCount]).toEqual([['absent'], 0]);
  expect(plainTable(channel.get('absent', true)!.message.headers)['x-death']).toMatchObject([{ count: 1 }]);
});

test('a queue that is deleted tries its kept dead letters once more, and those that they hold up', () => {
  const { vhost, session, clock, declareQueue } = createModel();
  const strategy = { 'x-dead-letter-strategy': 'at-least-once', 'x-overflow': 'reject-publish' };
  const source = { 'x-queue-type': 'quorum', 'x-message-ttl': 10, 'x-dead-letter-exchange': '', ...strategy };
  const level = declareQueue('level', source);
  vhost.bind({ ...binding('level', ''), source: 'amq.fanout' });
  const channel = session.openChannel(1);
  const keys = ['late', ...new Array(40).fill('absent'), 'late'];
  for (const [index, key] of keys.entries())
    channel.publish(Message.of('amq.fanout', key, {}, Buffer.from(`${index}`)));
  clock.advance(10);
  const late = declareQueue('late');
  vhost.deleteQueue(level);
  expect(bodies(late)).toEqual(['0', '41']);
});

test('refused dead letters go on once there is room, and are not repeated in the queue that took them', () => {
  const { vhost, session, clock, declareQueue } = createModel();
  const strategy = { 'x-dead-letter-strategy': 'at-least-once', 'x-overflow': 'reject-publish' };
  declareQueue('level', {
    'x-queue-type': 'quorum',
    'x-message-ttl': 10,
    'x-dead-letter-exchange': 'amq.fanout',
    ...strategy,
  });
  const [free, full] = [
    declareQueue('free'),
    declareQueue('full', { 'x-max-length': 0, 'x-overflow': 'reject-publish' }),
  ];
  for (const { name } of [free, full]) vhost.bind({ ...binding(name, ''), source: 'amq.fanout' });
  const channel = session.openChannel(1);
  const sent = Array.from({ length: 40 }, (_, index) => String(index));
  for (const body of sent) channel.publish(Message.of('', 'level', {}, Buffer.from(body)));
  clock.advance(10 + 180_000);
  expect(bodies(free)).toEqual(sent.slice(0, 32));
  vhost.deleteQueue(full);
  const roomy = declareQueue('full');
  vhost.bind({ ...binding('full', ''), source: 'amq.fanout' });
  clock.advance(180_000);
  expect([bodies(free), bodies(roomy)]).toEqual([sent, sent]);
});

test('a message that overtook others by its priority is not delivered once it has expired', () => {
  const { session, clock, declareQueue } = createModel();
  const queue = declareQueue('q', { 'x-max-priority': 5 });
  const channel = session.openChannel(1);
  channel.publish(text('q', 'lasting'));
  channel.publish(text('q', 'brief', { priority: 5, expiration: '10' }));
  clock.advance(10);
  expect(bodies(queue)).toEqual(['lasting']);
});

test('a great many messages expire together, in order, and the one behind them is then delivered', () => {
  const { model, session, clock, declareQueue } = createModel();
  const [, grave] = [declareQueue('q', toGrave), declareQueue('grave')];
  const channel = session.openChannel(1);
  const sent = Array.from({ length: 12_000 }, (_, index) => String(index));
  for (const body of sent) channel.publish(text('q', body, { expiration: '10' }));
  channel.publish(text('q', 'lasting'));
  clock.advance(10);
  model.turn.run();
  expect(bodies(grave).join()).toBe(sent.join());
  expect(channel.get('q', true)?.message.body.toString()).toBe('lasting');
});

test('a policy applies to a queue that exists, and the lower of two limits wins', () => {
  const { model, session, access, declareQueue } = createModel();
  const [queue, grave] = [declareQueue('q', { 'x-max-length': 3 }), declareQueue('grave')];
  const channel = session.openChannel(1);
  for (const body of 'abc') channel.publish(text('q', body));
  const definition = { 'max-length': 1, 'dead-letter-exchange': '', 'dead-letter-routing-key': 'grave' };
  access.policies.put({ vhost: '/', name: 'short', pattern: '^q$', applyTo: 'queues', priority: 0, definition });
  model.turn.run();
  expect([bodies(queue), bodies(grave)]).toEqual([['c'], ['a', 'b']]);
});

test('a long chain of auto-delete exchanges goes with the queue at its end', () => {
  const { vhost, declareQueue } = createModel();
  const before = vhost.exchanges.size;
  const flags = { type: 'fanout', durable: false, autoDelete: true, internal: false, arguments: EMPTY_TABLE };
  const queue = declareQueue('x0');
  for (let link = 1; link <= 20_000; link++) {
    vhost.declareExchange({ name: `x${link}`, ...flags });
    vhost.bind({
      ...binding(`x${link - 1}`, ''),
      source: `x${link}`,
      destinationType: link > 1 ? 'exchange' : 'queue',
    });
  }
  expect(vhost.routing.trace(vhost.exchange('x20000'), text('', '')).destinations.length).toBe(1);
  vhost.deleteQueue(queue);
  expect(vhost.exchanges.size).toBe(before);
});

test('a message that stays does not keep the chunk that it came in', () => {
  const { session, declareQueue } = createModel();
  const queue = declareQueue('slow');
  const channel = session.openChannel(1);
  const chunks = new Set();
  for (let count = 0; count < 300; count++) {
    const chunk = Buffer.alloc(65_536).fill(String(count).padStart(4), 2, 6);
    chunks.add(chunk.buffer);
    channel.publish(new Message('', 'slow', chunk, 0, 2, chunk, 2, 4));
    channel.publish(new Message('', 'nowhere', chunk, 0, 2, chunk, 6, 65_000));
  }
  const kept = Array.from(queue.entries(), ({ message }) => message!);
  expect(kept.slice(0, 200).filter(({ data, head }) => chunks.has(data.buffer) || chunks.has(head.buffer))).toEqual([]);
  expect(bodies(queue).map(Number)).toEqual(kept.map((_, index) => index));
});
