// These tables are a stored format: see docs/internals/database.md. Add a migration, and change none that is here.
import { AmqpError, invalidOption } from '#client';
import type { Driver, Queryable } from './drivers/driver.js';

export const DEFAULT_SCHEMA = 'springhare';

/** The values of `outbox.waits_until` that are no time. With them, one index finds every kind of row. */
export const READY = "'-infinity'";
export const PARKED = "'infinity'";

/** How the id of a schedule starts that is a saga's timeout. */
export const SAGA_TIMEOUT_PREFIX = 'saga-timeout-';

const MIGRATIONS: readonly ((schema: string) => string)[] = [
  (schema: string): string => `
create table ${schema}.format (version integer primary key);

create table ${schema}.outbox (
  id bigint generated always as identity,
  connection text not null,
  exchange text not null,
  routing_key text not null,
  envelope text not null,
  body bytea not null,
  created_at timestamptz not null,
  waits_until timestamptz not null default ${READY},
  refusals integer not null default 0,
  error text,
  primary key (waits_until, connection, id)
);

create table ${schema}.leases (name text primary key, holder text not null, held_until timestamptz not null);

create table ${schema}.inbox (
  queue text not null,
  key bytea not null,
  handled_at timestamptz not null,
  primary key (queue, key)
);
create index on ${schema}.inbox (handled_at);

create table ${schema}.schedules (
  id text collate "C" primary key,
  due_at timestamptz not null,
  place bigint generated always as identity,
  connection text not null,
  exchange text not null,
  routing_key text not null,
  envelope text not null,
  body bytea not null
);
create index on ${schema}.schedules (due_at, place);

create table ${schema}.jobs (name text primary key, rule text not null, due_at timestamptz not null);

create table ${schema}.sagas (
  name text not null,
  key text not null,
  state text not null,
  timeouts text not null default '{}',
  completed_at timestamptz,
  primary key (name, key)
);
create index on ${schema}.sagas (completed_at) where completed_at is not null;`,
];

/** Any number will do that no other program locks. */
const MIGRATION_LOCK = '7238514609117305441';

/** The name as SQL takes it. */
export function quotedSchema(name: unknown): string {
  if (typeof name === 'string' && /^[a-z_][a-z0-9_]{0,62}$/.test(name)) return `"${name}"`;
  throw invalidOption("The database's schema must be a name of up to 63 small letters, digits and underscores.");
}

/** Takes the tables from the version `from`, where 0 is none, to today's. */
export function migrationSql(schema: string, from: number = 0): string {
  // `if not exists` would ask for the permission even where the schema is there.
  const creation = `do $$ begin\n  if to_regnamespace('${schema}') is null then create schema ${schema}; end if;\nend $$;\n`;
  const steps = MIGRATIONS.map(
    (step, index) => `${step(schema)}\n\ninsert into ${schema}.format values (${index + 1});\n`,
  );
  return (from === 0 ? creation : '') + steps.slice(from).join('');
}

async function versionIn(database: Queryable, schema: string): Promise<number> {
  // Unlike `to_regclass`, this sees at once what another process has just made.
  const known = await database.query(`select from pg_tables where schemaname = $1 and tablename = 'format'`, [
    schema.slice(1, -1),
  ]);
  if (known.rowCount === 0) return 0;
  const { rows } = await database.query(`select coalesce(max(version), 0) as version from ${schema}.format`);
  const version = Number(rows[0]?.version);
  if (version <= MIGRATIONS.length) return version;
  throw new AmqpError(
    'NEWER_TABLES',
    `The tables in the schema ${schema} have format ${version}, and this Springhare knows ${MIGRATIONS.length}. Upgrade it.`,
  );
}

const NO_PERMISSION = '42501';

export async function prepareTables(driver: Driver, schema: string, mayCreate: boolean): Promise<void> {
  const found = await versionIn(driver, schema);
  if (found === MIGRATIONS.length) return;
  const missing = (why: string, cause?: unknown): AmqpError => {
    const command = `springhare database sql --schema ${schema}${found > 0 ? ` --from ${found}` : ''}`;
    const message = `The schema ${schema} lacks today's tables, and ${why}. Run what this prints: ${command}`;
    return new AmqpError('MISSING_TABLES', message, { cause });
  };
  if (!mayCreate) throw missing('createTables is false');
  const session = await driver.connect();
  try {
    await session.query(`begin isolation level read committed; select pg_advisory_xact_lock(${MIGRATION_LOCK})`);
    await session.query(`${migrationSql(schema, await versionIn(session, schema))} commit`);
    session.release();
  } catch (error) {
    await session.abort();
    throw Object(error).code === NO_PERMISSION ? missing("the database's user may not create them", error) : error;
  }
}

/** A time as a parameter. */
export const timestamp = (time: number): string => new Date(Math.ceil(time)).toISOString();

/** A time as a column, in a form that no setting of the user's pool changes. Read it with `Number`. */
export const milliseconds = (column: string): string => `round(extract(epoch from ${column}) * 1000)::text`;

/**
 * Orders and limits. The outbox changes faster than its statistics, and a planner that expects fewer rows than the limit
 * reads and sorts them all. It takes a limit that it cannot see for a tenth of the rows, and so walks the index.
 */
export const firstByIndex = (order: string, count: number): string => `order by ${order} limit (select ${count})`;
