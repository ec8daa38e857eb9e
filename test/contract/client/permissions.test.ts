import { expect, test } from 'vitest';
import { BindingBuilder, DelayTopology, DirectExchange, Queue } from '#client';
import { rabbitmqVersion } from '../../support/target.js';
import { useApi } from '../http/api.js';
import { connect, fail, outcomeOf, range } from './setup.js';

const api = useApi();
const [APP, LADDER, DEFAULT_EXCHANGE] = ['^app\\.', '^springhare\\.delay\\.', '^amq\\.default$'];
const both = `${APP}|${LADDER}`;

/** RabbitMQ 3.10 names the object alone. */
function refusedOnLadder(permission: string): RegExp {
  const kind = rabbitmqVersion?.startsWith('3.') ? '' : permission;
  return new RegExp(`${kind} access to \\w+ 'springhare\\.delay\\..*needs configure, write and read.*set delayPrefix`);
}

/** The administrator's client, and that of a user with these permissions. */
async function clients(configure: string, write: string, read: string, options = {}) {
  const { username } = await api.user('', { configure, write, read });
  const owner = connect(api.amqpUrl);
  const [exchange, queue] = [new DirectExchange('app.x'), new Queue('app.q')];
  await owner.admin.declare(exchange, queue, BindingBuilder.bind(queue).to(exchange).with('key'));
  const url = Object.assign(new URL(api.amqpUrl), { username, password: encodeURIComponent('pä:ss') }).href;
  const user = connect(url, options);
  return { owner, user, delay: (delay = 3) => user.template.convertAndSend('app.x', 'key', 1, { delay }) };
}

test.each([
  ['configure', [APP, both, both], refusedOnLadder('configure')],
  ['write', [both, APP, both], refusedOnLadder('write')],
  ['read', [both, both, APP], refusedOnLadder('read')],
  ['write on the target', [both, LADDER, both], /needs write permission on "app\.x"/],
])('names the permission that a delay lacks: %s', async (_, [configure, write, read], text) => {
  const { delay, owner } = await clients(configure, write, read);
  await expect(delay()).rejects.toMatchObject({ code: 'ACCESS_REFUSED', message: expect.stringMatching(text) });
  expect(await owner.count('app.q')).toBe(0);
});

test('delays under a prefix that the user may use', async () => {
  const { delay, owner } = await clients(APP, APP, APP, { delayPrefix: 'app.later' });
  await delay();
  await owner.holds('app.q', 1);
});

test('uses a ladder that was made beforehand without configure permission, as high as it goes', async () => {
  // A client that is running already deletes the ladder's sign while that has no binding.
  const ladder = new DelayTopology('springhare.delay').whole(['exchange:app.x'], 2000);
  await connect(api.amqpUrl).admin.declare(new DirectExchange('app.x'), ...ladder);
  const { delay, owner } = await clients('^$', both, both);
  await delay(1100);
  await owner.holds('app.q', 1);
  await expect(delay(20_000)).rejects.toThrow(/access to exchange 'springhare\.delay\.step\.1'/);
});

test('rejects the sends to a forbidden exchange alone', async () => {
  const { user, owner } = await clients('^$', APP, APP);
  const sends = range(30).map((n) => user.template.convertAndSend(n % 10 === 5 ? 'amq.direct' : 'app.x', 'key', n));
  expect(await Promise.all(sends.map(outcomeOf))).toEqual(
    range(30).map((n) => (n % 10 === 5 ? 'ACCESS_REFUSED' : 'resolved')),
  );
  expect(await owner.count('app.q')).toBe(27);
});

test('parks a failed message when it may not be retried through the ladder', async () => {
  const { user, owner } = await clients(APP, `${APP}|${DEFAULT_EXCHANGE}`, APP);
  await user.listen('app.q', fail, { retry: { blocking: false } });
  await user.template.convertAndSend('app.x', 'key', 'boom');
  await owner.holds('app.q.parked', 1);
});
