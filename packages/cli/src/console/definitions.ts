import { readBytes, unknownKeysIn } from '#broker/management';
import { finish, isJsonObject, KEEPS_PASSWORD, parseDefinitionsFile, stringifyExactJson } from '#conventions';
import type { ManagementApi } from '../remote/management-api.js';
import { LARGEST_BODY } from './pass-on.js';
import type { Routes } from './routes.js';
import { requireAdministratorAfter, type User } from './safeguards.js';

const IN_VHOSTS = ['policies', 'exchanges', 'queues', 'bindings'];
const SECTIONS = ['users', 'vhosts', 'permissions', 'topic_permissions', ...IN_VHOSTS, 'parameters'];
const MOST_CONFLICTS = 20;

type Item = Record<string, unknown>;

/** An import that reads a file as the bundled broker does, and says what it did. RabbitMQ says nothing. */
export function definitionRoutes(routes: Routes): void {
  routes.addForRabbitMq('POST', '/definitions', async ({ operator: { api }, request, query }) => {
    const file = finish(parseDefinitionsFile(await readBytes(request, LARGEST_BODY)));
    const json = file.json as Item;
    const itemsOf = (section: string): Item[] =>
      Array.isArray(json[section]) ? json[section].filter(isJsonObject) : [];
    const warnings = [...file.warnings, ...unknownKeysIn(json)];
    const placed = IN_VHOSTS.flatMap(itemsOf);
    for (const item of [...placed, ...itemsOf('parameters')])
      item.vhost ??= query.default_vhost ?? json.original_vhost_name ?? '/';
    const users = itemsOf('users') as unknown as User[];
    warnings.push(...(await keepPasswords(api, users)));
    await requireAdministratorAfter(api, users);
    for (const section of ['queues', 'exchanges'])
      warnings.push(...(await conflictsIn(api, section, itemsOf(section))));
    await api.send('POST', '/definitions', { body: json });
    return {
      counts: Object.fromEntries(SECTIONS.map((section) => [section, itemsOf(section).length])),
      vhosts: [...new Set(placed.map(({ vhost }) => vhost))],
      warnings,
    };
  });
}

/** A misspelt key must not take a password away. */
async function keepPasswords(api: ManagementApi, users: User[]): Promise<string[]> {
  const known = new Map((await api.get<User[]>('/users')).map((user) => [user.name, user]));
  return users.flatMap((user) => {
    const { password_hash, hashing_algorithm } = known.get(user.name) ?? {};
    if (user.password !== undefined || user.password_hash !== undefined || !password_hash) return [];
    Object.assign(user, { password_hash, hashing_algorithm });
    return `user '${user.name}' ${KEEPS_PASSWORD}`;
  });
}

/** RabbitMQ leaves what exists as it is. */
async function conflictsIn(api: ManagementApi, section: string, items: Item[]): Promise<string[]> {
  if (items.length === 0) return [];
  const identity = ({ vhost, name }: Item): string => JSON.stringify([vhost, name]);
  const settings = ({ durable = true, auto_delete = false, type, arguments: args }: Item): string => {
    const given = Object.entries({ ...(args as Item) }).filter(
      ([key, value]) => key !== 'x-queue-type' || value !== 'classic',
    );
    return stringifyExactJson([
      durable,
      auto_delete,
      section === 'exchanges' && type,
      given.sort(([a], [b]) => (a < b ? -1 : 1)),
    ]);
  };
  const existing = await api.get<Item[]>(
    `/${section}?disable_stats=true&columns=vhost,name,type,durable,auto_delete,arguments`,
  );
  const before = new Map(existing.map((item) => [identity(item), settings(item)]));
  return items
    .filter((item) => (before.get(identity(item)) ?? settings(item)) !== settings(item))
    .slice(0, MOST_CONFLICTS)
    .map(({ name }) => `${section.slice(0, -1)} '${name}' exists with other settings, and was kept as it was`);
}
