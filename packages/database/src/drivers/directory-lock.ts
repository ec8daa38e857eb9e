// Node has no file lock, and a process id says nothing across containers. A socket answers for just as long as its process lives.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readdir, realpath, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignore } from '#client';

export type Unlock = () => Promise<void>;

/** A watcher may start the next process while the last one is still closing. */
const WAIT_FOR_HOLDER = 3000;
const LONGEST_PAUSE = 100;
const PREFIX = 'springhare-lock-';
/** macOS allows the least. A longer path would be cut short without an error. */
const LONGEST_SOCKET_PATH = 103;
const NOBODY_LISTENS = ['ECONNREFUSED', 'ENOENT'];
/** What a file system without sockets answers, such as a folder that is shared with a virtual machine. */
const NO_SOCKETS = ['ENOTSUP', 'EOPNOTSUPP', 'EPERM', 'EINVAL', 'EIO'];

const newName = (): string => PREFIX + randomBytes(6).toString('hex');
const machineWideName = (directory: string): string =>
  PREFIX + createHash('sha256').update(directory).digest('hex').slice(0, 16);

async function listen(path: string): Promise<Unlock> {
  const server = createServer((socket) => socket.destroy()).unref();
  // Unless it is exclusive, a cluster's primary would listen in its worker's place.
  await once(server.listen({ path, exclusive: true, writableAll: true }), 'listening');
  server.on('error', ignore);
  return (): Promise<void> => new Promise((resolve) => server.close(() => resolve()));
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return !NOBODY_LISTENS.includes(Object(error).code);
  } finally {
    socket.destroy();
  }
}

async function byShortPath<T>(directory: string, use: (path: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(join(directory, newName())) <= LONGEST_SOCKET_PATH) return use(directory);
  const link = join('/tmp', newName());
  await symlink(directory, link);
  return use(link).finally(() => rm(link, { force: true }));
}

/** Removes the sockets of the dead on its way. */
async function isAlone(directory: string, own: string): Promise<boolean> {
  for (const name of await readdir(directory)) {
    if (!name.startsWith(PREFIX) || name === own) continue;
    if (await isListening(join(directory, name))) return false;
    await rm(join(directory, name), { force: true });
  }
  // Another may have taken this one for dead, in the moment before it listened.
  return isListening(join(directory, own));
}

/** Each listens under a name of its own before it looks for others, so of two that start together at least one sees the other. */
function trySocketIn(directory: string): Promise<Unlock | undefined> {
  return byShortPath(directory, async (path) => {
    const name = newName();
    const close = await listen(join(path, name));
    const unlock = (): Promise<void> => rm(join(directory, name), { force: true }).catch(ignore).then(close);
    let isHeld = false;
    try {
      isHeld = await isAlone(path, name);
      return isHeld ? unlock : undefined;
    } finally {
      if (!isHeld) await unlock();
    }
  });
}

async function tryLock(directory: string): Promise<Unlock | undefined> {
  try {
    if (process.platform === 'win32') return await listen(`\\\\.\\pipe\\${machineWideName(directory)}`);
    return await trySocketIn(directory);
  } catch (error) {
    const { code } = Object(error);
    // The second is a socket that another has removed as dead before its mode was set.
    if (code === 'EADDRINUSE' || code === 'ENOENT') return undefined;
    if (!NO_SOCKETS.includes(code)) throw error;
    const standIn = join(tmpdir(), machineWideName(directory));
    await mkdir(standIn, { recursive: true });
    return trySocketIn(standIn);
  }
}

/** Takes a directory for one user on this machine. Resolves to nothing if another keeps it. */
export async function lockDirectory(path: string): Promise<Unlock | undefined> {
  const directory = await realpath(path);
  const deadline = performance.now() + WAIT_FOR_HOLDER;
  for (;;) {
    const unlock = await tryLock(directory);
    if (unlock || performance.now() >= deadline) return unlock;
    await sleep(Math.random() * LONGEST_PAUSE);
  }
}
