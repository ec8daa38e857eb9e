import { badRequest, readJson } from '#broker/management';
import { NO_ADMINISTRATOR_LEFT } from '#conventions';
import { type ManagementApi, path } from '../remote/management-api.js';
import { passOn } from './pass-on.js';
import type { Routes } from './routes.js';

export interface User {
  name: string;
  tags?: string | string[];
  password?: string;
  password_hash?: string;
  hashing_algorithm?: string;
}

/** Refuses what the bundled broker would, or would make harmless, and RabbitMQ would simply do. */
export function safeguards(routes: Routes): void {
  routes.addForRabbitMq('POST', '/queues/:vhost/:queue/get', async (call) => {
    const body = await readJson(call.request);
    const { type } = await call.operator.api.get<{ type: string }>(
      path`/queues/${call.param('vhost')}/${call.param('queue')}?columns=type`,
      'such queue',
    );
    if (type !== 'classic' && String(body.ackmode).endsWith('requeue_true'))
      throw badRequest(
        `Messages cannot be put back, since each return to a ${type} queue counts toward its delivery limit.`,
      );
    return passOn(call, body);
  });
  routes.addForRabbitMq('PUT', '/users/:user', async (call) => {
    const body = await readJson(call.request);
    await requireAdministratorAfter(call.operator.api, [{ ...body, name: call.param('user') }]);
    return passOn(call, body);
  });
  routes.addForRabbitMq('DELETE', '/users/:user', async (call) => {
    await requireAdministratorAfter(call.operator.api, [{ name: call.param('user') }]);
    return passOn(call);
  });
}

function administers({ tags = [], password, password_hash }: User): boolean {
  return (
    String(tags)
      .split(/\s*,\s*/)
      .includes('administrator') && Boolean(password || password_hash)
  );
}

/** A broker whose administrators log in through LDAP or OAuth has none in this list, and loses none. */
export async function requireAdministratorAfter(api: ManagementApi, changed: readonly User[]): Promise<void> {
  const before = await api.get<User[]>('/users');
  const after = new Map([...before, ...changed].map((user) => [user.name, user]));
  if (before.some(administers) && ![...after.values()].some(administers)) throw badRequest(NO_ADMINISTRATOR_LEFT);
}
