import { Broker } from 'springhare/broker';
import { expect, it, onTestFinished } from 'vitest';
import { Api } from '../contract/http/api.js';
import { unique, useTarget } from '../support/target.js';

const rabbitmq = useTarget();
const SECTIONS = ['users', 'vhosts', 'permissions', 'topic_permissions', 'policies', 'queues', 'exchanges', 'bindings'];

async function furnish(api: Api, user: string): Promise<void> {
  const steps: [string, string, object][] = [
    ['PUT', '/vhosts/~', { description: 'Shop', tags: 'a,b' }],
    ['PUT', `/users/${user}`, { password: 'sécret', tags: 'management,policymaker' }],
    ['PUT', `/permissions/~/${user}`, { configure: '^orders', write: '.*', read: '.*' }],
    ['PUT', `/topic-permissions/~/${user}`, { exchange: 'orders', write: '^placed', read: '.*' }],
    [
      'PUT',
      '/policies/~/short',
      { pattern: '^tmp', 'apply-to': 'queues', priority: 2, definition: { expires: 60_000 } },
    ],
    ['PUT', '/exchanges/~/orders', { type: 'topic', durable: true, arguments: { 'alternate-exchange': 'rest' } }],
    ['PUT', '/exchanges/~/rest', { type: 'headers', durable: true, internal: true }],
    [
      'PUT',
      '/queues/~/orders.unpaid',
      { durable: true, arguments: { 'x-message-ttl': 2 ** 32 - 1, 'x-max-priority': 5 } },
    ],
    [
      'PUT',
      '/queues/~/orders.audit',
      { durable: true, arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 3 } },
    ],
    ['POST', '/bindings/~/e/orders/q/orders.unpaid', { routing_key: 'placed.#' }],
    ['POST', '/bindings/~/e/amq.fanout/e/orders', {}],
    ['POST', '/bindings/~/e/rest/q/orders.audit', { arguments: { 'x-match': 'any', size: 1.5, ok: true } }],
  ];
  for (const [method, path, body] of steps) expect((await api.call(method, path, body)).status, path).toBe(201);
}

/** An export of the whole broker, less what other tests have put on a shared one. */
async function exported(api: Api, user: string): Promise<Record<string, any>> {
  const definitions = await api.read('/definitions');
  const ours = (item) => (item.user ?? user) === user && [api.vhost, user].includes(item.vhost ?? item.name);
  const order = (item): string => item.name ?? item.source ?? '';
  for (const section of SECTIONS)
    definitions[section] = definitions[section].filter(ours).sort((a, b) => order(a).localeCompare(order(b)));
  return definitions;
}

it.each(['from RabbitMQ to the bundled broker', 'from the bundled broker to RabbitMQ'])(
  'carries definitions %s',
  async (way) => {
    const broker = await Broker.start({ port: 0, managementPort: 0 });
    const [vhost, user] = [unique('shop'), unique('clerk')];
    const [theirs, ours] = [rabbitmq, broker].map((target) => Object.assign(new Api(target as any), { vhost })) as [
      Api,
      Api,
    ];
    onTestFinished(
      async () =>
        void (await Promise.all([broker.close(), theirs.delete('/vhosts/~'), theirs.delete(`/users/${user}`)])),
    );
    const [from, to] = way.startsWith('from RabbitMQ') ? [theirs, ours] : [ours, theirs];

    await furnish(from, user);
    const sent = await exported(from, user);
    expect(await to.post('/definitions', sent)).toMatchObject({ status: 204 });

    const arrived = await exported(to, user);
    for (const section of SECTIONS.filter((name) => name !== 'vhosts')) {
      expect(sent[section].length, section).toBeGreaterThan(0);
      expect(arrived[section], section).toEqual(sent[section]);
    }
    expect(await to.read('/vhosts/~')).toMatchObject({ description: 'Shop', tags: ['a', 'b'] });
    const clerk = Object.assign(new Api(to.target, `${user}:sécret`), { vhost });
    expect((await clerk.publish('orders', 'placed.eu', 'x')).body).toEqual({ routed: true });
    expect((await clerk.publish('orders', 'paid', 'x')).status).toBe(400);
  },
);
