// A broker confirms, and drops, a message whose queue is absent or is being deleted, even a mandatory one. The only way
// to keep every client from sending one is to take its permission away.
import { type ManagementApi, path } from '../remote/management-api.js';
import { listIfAllowed } from './broker-state.js';
import { workerUserOf } from './names.js';

const RIGHTS = ['configure', 'write', 'read'] as const;
type Right = (typeof RIGHTS)[number];

export type Permission = Readonly<Record<Right | 'user', string>>;

/** The names that nobody but the worker may use, for each right. */
export type Fence = Partial<Record<Right, readonly string[]>>;

/** The default exchange's name in permissions. */
export const DEFAULT_EXCHANGE = 'amq.default';

// A stored format. The narrowed pattern holds the original, so nothing else has to remember it.
const OPENING = '^(?!(?:springhare\\.fence';
const MIDDLE = ')$)[\\s\\S]*?(?:';
const IGNORE_CASE = '(?i)';

const quote = (name: string): string => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function splitFlag(pattern: string): [flag: string, rest: string] {
  return pattern.startsWith(IGNORE_CASE) ? [IGNORE_CASE, pattern.slice(IGNORE_CASE.length)] : ['', pattern];
}

function originalOf(pattern: string): string {
  const [flag, rest] = splitFlag(pattern);
  return rest.startsWith(OPENING) ? flag + rest.slice(rest.indexOf(MIDDLE) + MIDDLE.length, -1) : pattern;
}

function narrowed(original: string, names: readonly string[]): string {
  // An empty pattern allows nothing, but inside another it would match everything.
  if (original === '' || names.length === 0) return original;
  const [flag, rest] = splitFlag(original);
  return `${flag}${OPENING}|${names.map(quote).join('|')}${MIDDLE}${rest})`;
}

export function permissionsIn(api: ManagementApi): Promise<Permission[]> {
  return api.get<Permission[]>(path`/vhosts/${api.vhost}/permissions`);
}

/** Replaces any earlier fence, and `{}` lifts it. RabbitMQ's open channels keep the rights that they have used. */
export async function setFence(api: ManagementApi, fence: Fence): Promise<void> {
  for (const permission of await permissionsIn(api)) {
    if (permission.user === workerUserOf(api.vhost)) continue;
    const body = Object.fromEntries(
      RIGHTS.map((right) => [right, narrowed(originalOf(permission[right]), fence[right] ?? [])]),
    );
    if (RIGHTS.some((right) => body[right] !== permission[right]))
      await api.send('PUT', path`/permissions/${api.vhost}/${permission.user}`, { body });
  }
}

/** False for a user who may not see permissions. */
export async function hasFenceOrWorker(api: ManagementApi): Promise<boolean> {
  const permissions = await listIfAllowed<Permission>(api, path`/vhosts/${api.vhost}/permissions`);
  return permissions.some(
    (permission) =>
      permission.user === workerUserOf(api.vhost) ||
      RIGHTS.some((right) => originalOf(permission[right]) !== permission[right]),
  );
}
