import { randomBytes } from 'node:crypto';
import { type Channel, type Connection, hasCode, ignore, messageOf, Queue } from '#client';
import { note } from '../output/print.js';
import { amqpUrlOf, type RemoteOptions } from '../remote/address.js';
import { withConnection, withConnections } from '../remote/client.js';
import { ManagementApi, path } from '../remote/management-api.js';
import { type BrokerState, readState } from './broker-state.js';
import { disconnectClients } from './clients.js';
import { type Fence, setFence } from './fence.js';
import { APPLY_PREFIX, workerUserOf } from './names.js';
import { waitUntil } from './wait.js';

/** Held by the administrator's connection while it makes the worker. */
const ENTRY_LOCK = `${APPLY_PREFIX}entry`;
/** Held by the worker's connection, so that the work cannot outlast it. */
const WORK_LOCK = `${APPLY_PREFIX}lock`;
/** A broker takes a moment to notice that a lock's owner was killed. */
const LOCK_TIMEOUT = 2000;

/** The one user whom the fence lets through, on one connection that is never renewed. */
export class Worker {
  constructor(
    readonly connection: Connection,
    /** As the worker. */
    readonly api: ManagementApi,
    private readonly admin: ManagementApi,
  ) {}

  use<T>(operation: (channel: Channel) => Promise<T>): Promise<T> {
    return this.connection.pool.use(operation);
  }

  state(): Promise<BrokerState> {
    return readState(this.admin);
  }

  /** Once this resolves, no client can use the fence's names. */
  async raiseFence(fence: Fence): Promise<void> {
    await this.relaxFence(fence);
    await disconnectClients(this.admin);
  }

  /** For a fence that forbids no more than the present one. */
  async relaxFence(fence: Fence): Promise<void> {
    // Without the lock, the fence may be another apply's.
    await this.use((channel) => channel.checkQueue(WORK_LOCK));
    await setFence(this.admin, fence);
  }
}

async function lock({ pool }: Connection, name: string): Promise<void> {
  const take = (): Promise<boolean> =>
    pool
      .use((channel) => channel.declareQueue(new Queue(name, { exclusive: true })))
      .then(
        () => true,
        (error: unknown) => (hasCode(error, 'RESOURCE_LOCKED') ? false : Promise.reject(error)),
      );
  if (await waitUntil(take, LOCK_TIMEOUT)) return;
  throw new Error(
    `Another apply is running in this vhost. If it has died, close the connection that owns queue '${name}'.`,
  );
}

/** Each run has a new password, which is never shown or stored. */
async function createUser(admin: ManagementApi, options: RemoteOptions): Promise<RemoteOptions> {
  const user = workerUserOf(admin.vhost);
  const password = randomBytes(32).toString('base64url');
  // As an impersonator, it can move a message with the `user_id` that it has.
  await admin.send('PUT', path`/users/${user}`, { body: { password, tags: 'management,impersonator' } });
  const body = { configure: '.*', write: '.*', read: '.*' };
  await admin.send('PUT', path`/permissions/${admin.vhost}/${user}`, { body });
  const url = Object.assign(amqpUrlOf(options), { username: encodeURIComponent(user), password });
  return { url: url.href, managementUrl: admin.address.managementUrl };
}

/** Runs `work` as a temporary user, while no other apply runs in the vhost. */
export function withWorker<T>(options: RemoteOptions, work: (worker: Worker) => Promise<T>): Promise<T> {
  const admin = new ManagementApi(options);
  const removeUser = (): Promise<string> => admin.send('DELETE', path`/users/${workerUserOf(admin.vhost)}`);
  return withConnections(options, async (entrance) => {
    const entry = await entrance.parts.consumerLink.ready();
    await lock(entry, ENTRY_LOCK);
    await lock(entry, WORK_LOCK);
    await entry.pool.use((channel) => channel.deleteQueue(WORK_LOCK, {}));
    const login = await createUser(admin, options);
    let connected = false;
    try {
      return await withConnection(login, async (connection) => {
        connected = true;
        await lock(connection, WORK_LOCK);
        await entrance.close();
        connection.onBlocked((reason) => reason && note(`Waiting for the broker's alarm to end (${reason}).`));
        try {
          return await work(new Worker(connection, new ManagementApi(login), admin));
        } finally {
          if (connection.open) await removeUser();
        }
      });
    } catch (cause) {
      if (connected) throw cause;
      await removeUser().catch(ignore);
      throw new Error(`The broker must let a temporary user log in with a password. ${messageOf(cause)}`, { cause });
    }
  });
}
