import { ApiError, type ManagementApi, path } from '../remote/management-api.js';
import { permissionsIn } from './fence.js';
import { workerUserOf } from './names.js';
import { waitUntil } from './wait.js';

interface Client {
  readonly name: string;
  readonly user: string;
  readonly vhost: string;
}

const CLOSE_TIMEOUT = 90_000;
const REASON = { 'x-reason': 'springhare topology apply is replacing a queue or an exchange' };

/** Their names. RabbitMQ's other lists of connections are seconds old, and this one is current. */
async function connectionsOf(api: ManagementApi, user: string): Promise<string[]> {
  const all = (await api.find<Client[]>(path`/connections/username/${user}`)) ?? [];
  return all.filter(({ vhost }) => vhost === api.vhost).map(({ name }) => name);
}

/** Users who are connected without the broker holding their permissions, as with LDAP or OAuth. No fence stops them. */
export async function outsideUsers(api: ManagementApi): Promise<string[]> {
  const known = new Set([workerUserOf(api.vhost), ...(await permissionsIn(api)).map(({ user }) => user)]);
  const clients = await api.get<Client[]>(path`/vhosts/${api.vhost}/connections?columns=user`);
  return [...new Set(clients.map(({ user }) => user))].filter((user) => !known.has(user));
}

async function disconnectUser(api: ManagementApi, user: string): Promise<void> {
  const close = (resource: string): Promise<boolean> =>
    api.send('DELETE', resource, { headers: REASON }).then(
      () => true,
      (error: unknown) => (error instanceof ApiError && error.status === 404 ? false : Promise.reject(error)),
    );
  const names = new Set(await connectionsOf(api, user));
  if (names.size === 0) return;
  // RabbitMQ closes a connection by its name only once it is some seconds old. By user it is at once, but in all vhosts.
  const hasOneVhost = (await api.get<unknown[]>(path`/users/${user}/permissions`)).length === 1;
  const told = new Set(hasOneVhost && (await close(path`/connections/username/${user}`)) ? names : []);
  const areGone = async (): Promise<boolean> => {
    const left = (await connectionsOf(api, user)).filter((name) => names.has(name));
    for (const name of left) if (!told.has(name) && (await close(path`/connections/${name}`))) told.add(name);
    return left.length === 0;
  };
  if (!(await waitUntil(areGone, CLOSE_TIMEOUT))) throw new Error(`The connections of user '${user}' did not close.`);
}

/** Ends the vhost's present connections but the worker's, and with them remembered rights and unacknowledged messages. */
export async function disconnectClients(api: ManagementApi): Promise<void> {
  const users = (await permissionsIn(api)).map(({ user }) => user).filter((user) => user !== workerUserOf(api.vhost));
  await Promise.all(users.map((user) => disconnectUser(api, user)));
}
