import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { rabbitmqVersion } from '../../support/target.js';
import { useApi } from './api.js';

const api = useApi();
const onRabbitmq3 = rabbitmqVersion?.startsWith('3.') ?? false;
/** RabbitMQ looks for expired quorum queues every five seconds. */
const expiryTick = { timeout: 15_000 };
const quorum = { 'x-queue-type': 'quorum' };
const atLeastOnce = { ...quorum, 'x-overflow': 'reject-publish', 'x-dead-letter-strategy': 'at-least-once' };

/** A queue `q` with those arguments under that policy, and the fanouts `argument` and `policy`, each with its queue. */
async function setUp(definition, args) {
  if (definition) await api.put('/policies/~/p', { pattern: '^q$', 'apply-to': 'queues', definition });
  const channel = await (await api.connect()).createConfirmChannel();
  for (const name of ['argument', 'policy']) {
    await channel.assertExchange(name, 'fanout');
    await channel.assertQueue(name);
    await channel.bindQueue(name, name, '');
  }
  await channel.assertQueue('q', { arguments: args });
  const publish = (body = '') =>
    new Promise((resolve) => channel.sendToQueue('q', Buffer.from(body), {}, (error) => resolve(!error)));
  const depth = async (queue) => (await channel.checkQueue(queue)).messageCount;
  return {
    channel,
    publish,
    depth,
    /** Publishes one at a time, and tells whether any was refused. */
    async refusesAnyOf(count) {
      for (let index = 0; index < count; index++) if (!(await publish(String(index)))) return true;
      return false;
    },
  };
}

/** Asks without touching the queue, which could count as a use. */
const exists = async (queue) => (await api.names('/queues/~')).includes(queue);

describe.for(['classic', 'quorum'])('on a %s queue', (type) => {
  const typed = { 'x-queue-type': type };

  it.for([
    ['reject-publish', 'drop-head'],
    ['drop-head', 'reject-publish'],
  ])('an overflow of %s by policy and %s by argument', async ([policy, argument]) => {
    const { refusesAnyOf } = await setUp({ overflow: policy }, { ...typed, 'x-overflow': argument, 'x-max-length': 2 });
    const winner = type === 'quorum' ? policy : argument;
    expect(await refusesAnyOf(20)).toBe(winner === 'reject-publish');
  });

  it.for([
    ['its own', { 'x-dead-letter-routing-key': 'own' }, 'own'],
    ["the policy's", {}, 'imposed'],
  ] as const)("the argument's dead-letter exchange wins, with %s routing key", async ([, more, key]) => {
    const policy = { 'dead-letter-exchange': 'policy', 'dead-letter-routing-key': 'imposed' };
    const args = { ...typed, 'x-dead-letter-exchange': 'argument', 'x-message-ttl': 1, ...more };
    const { channel, publish, depth } = await setUp(policy, args);
    await publish();
    await expect.poll(() => channel.get('argument')).toMatchObject({ fields: { routingKey: key } });
    expect(await depth('policy')).toBe(0);
  });

  describe.for([
    ['policy', (low, high) => [low, high]],
    ['argument', (low, high) => [high, low]],
  ] as const)('the lower value wins where the %s has it', ([holder, order]) => {
    const between = (key, low, high, more = {}) => {
      const [policy, argument] = order(low, high);
      return setUp({ [key]: policy }, { ...typed, [`x-${key}`]: argument, ...more });
    };

    it('for message-ttl', async () => {
      const { publish, depth } = await between('message-ttl', 1, 600_000, { 'x-dead-letter-exchange': 'argument' });
      await publish();
      await expect.poll(() => depth('argument')).toBe(1);
    });

    it('for max-length', async () => {
      const { refusesAnyOf, depth } = await between('max-length', 1, 3);
      expect(await refusesAnyOf(5)).toBe(false);
      await expect.poll(() => depth('q')).toBe(1);
    });

    // On a quorum queue of RabbitMQ 3.10 the policy's wins.
    it.skipIf(onRabbitmq3 && type === 'quorum' && holder === 'argument')('for expires', async () => {
      await between('expires', 100, 600_000);
      await expect.poll(() => exists('q'), expiryTick).toBe(false);
    });
  });

  it('a new policy drops what is over its length, and leaves the TTL of what is there', async () => {
    const { channel, refusesAnyOf, depth } = await setUp(undefined, typed);
    await refusesAnyOf(5);
    await api.put('/policies/~/p', { pattern: '^q$', definition: { 'max-length': 2, 'message-ttl': 0 } });
    await expect.poll(() => depth('q')).toBe(2);
    expect(await channel.get('q')).toMatchObject({ content: Buffer.from('3') });
  });

  it('only some operations put off expires', { timeout: 30_000 }, async () => {
    const channel = await (await api.connect()).createChannel();
    const options = { arguments: { ...typed, 'x-expires': 1500 } };
    // Each may find its queue gone, which closes the channel.
    const connection = await api.connect();
    const uses = {
      get: (own, queue) => own.get(queue),
      consume: async (own, queue) => own.cancel((await own.consume(queue, () => {})).consumerTag),
      passive: (own, queue) => own.checkQueue(queue),
      declare: (own, queue) => own.assertQueue(queue, options),
      publish: (own, queue) => own.sendToQueue(queue, Buffer.alloc(0)),
      policy: () => api.put('/policies/~/other', { pattern: '^other$', definition: { 'max-length': Date.now() } }),
    };
    // A queue that expires takes its binding with it, which a second declare does not bring back.
    for (const queue of Object.keys(uses)) {
      await channel.assertQueue(queue, options);
      await channel.bindQueue(queue, 'amq.fanout', '');
    }
    let using = true;
    const users = Object.entries(uses).map(async ([queue, use]) => {
      const own = (await connection.createChannel()).on('error', () => {});
      for (; using; await sleep(100)) await use(own, queue);
    });
    const ended = Promise.allSettled(users);
    const bound = async () =>
      (await api.read('/exchanges/~/amq.fanout/bindings/source')).map(({ destination }) => destination).sort();
    const kept = type === 'quorum' ? ['consume', 'get'] : ['consume', 'declare', 'get', 'passive'];
    try {
      await expect.poll(bound, expiryTick).toEqual(kept);
    } finally {
      using = false;
      await ended;
    }
  });
});

describe('on a quorum queue', () => {
  it.skipIf(onRabbitmq3).for([
    [1, 3, 2],
    [3, 1, 2],
    [-1, 2, 3],
    [2, -1, 3],
  ])('a delivery limit of %i by policy and %i by argument allows %i deliveries', async ([policy, argument, count]) => {
    const args = { ...quorum, 'x-delivery-limit': argument, 'x-dead-letter-exchange': 'argument' };
    const { channel, publish, depth } = await setUp({ 'delivery-limit': policy }, args);
    let deliveries = 0;
    await channel.consume('q', (message) => {
      if (!message) return;
      deliveries++;
      channel.reject(message, true);
    });
    await publish();
    await expect.poll(() => depth('argument')).toBe(1);
    expect(deliveries).toBe(count);
  });

  // Dead letters that are kept fill the queue, which then refuses.
  const toNowhere = { 'x-max-length': 2, 'x-message-ttl': 0, 'x-dead-letter-exchange': 'missing' };

  it.for([
    ['at-least-once', 'at-most-once', false],
    ['at-most-once', 'at-least-once', true],
    ['at-least-once', undefined, true],
  ] as const)('a strategy of %s by policy and %s by argument keeps dead letters: %s', async ([policy, own, keeps]) => {
    const args = { ...atLeastOnce, ...toNowhere, 'x-dead-letter-strategy': own };
    const { refusesAnyOf } = await setUp({ 'dead-letter-strategy': policy }, args);
    // A busy RabbitMQ may find the queue full for a moment, before it has dropped them.
    await expect.poll(() => refusesAnyOf(20)).toBe(keeps);
  });

  /** The queue dead-letters to `argument`, and also to a queue that refuses everything. */
  async function besideFullQueue(policy) {
    const parts = await setUp(policy, { ...atLeastOnce, 'x-message-ttl': 0, 'x-dead-letter-exchange': 'argument' });
    await parts.channel.assertQueue('full', { arguments: { 'x-max-length': 0, 'x-overflow': 'reject-publish' } });
    await parts.channel.bindQueue('full', 'argument', '');
    expect(await parts.refusesAnyOf(50)).toBe(false);
    await expect.poll(() => parts.depth('q')).toBe(0);
    return parts;
  }

  it('32 dead letters that are refused hold up the rest, which a purge does not count', async () => {
    const { channel, depth } = await besideFullQueue(undefined);
    await expect.poll(() => depth('argument')).toBe(32);
    expect(await channel.purgeQueue('q')).toEqual({ messageCount: 0 });
    expect(await depth('argument')).toBe(32);
  });

  it('a policy of drop-head makes dead-lettering at most once', async () => {
    const { depth } = await besideFullQueue({ overflow: 'drop-head' });
    await expect.poll(() => depth('argument')).toBe(50);
  });
});
