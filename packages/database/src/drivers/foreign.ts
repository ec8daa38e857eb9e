// Other libraries' transactions are told by their shapes, so that none of those libraries is imported.
import { AmqpError } from '#client';
import type { AnyRow, Queryable, QueryResult } from './driver.js';
import { type PgClient, queryPg } from './pool.js';

type Run = (sql: string, values: unknown[]) => Promise<QueryResult<unknown>>;

const counted = (rows: unknown[] = [], count?: number | bigint): QueryResult<unknown> => ({
  rows,
  rowCount: Number(count ?? rows.length),
});

const onClient =
  (client: PgClient): Run =>
  (sql: string, values: unknown[]): Promise<QueryResult<unknown>> =>
    queryPg(client, sql, values);

const QUOTES_AND_COMMENTS = /\be'(?:\\.|''|[^'\\])*'|'[^']*'|"[^"]*"|(\$\w*\$).*?\1|--[^\n]*|\/\*.*?\*\//gis;

/** Whether a statement changes rows and returns none. Only its words outside all parentheses count. */
function isSilentWrite(sql: string): boolean {
  const words: string[] = [];
  let depth = 0;
  for (const [token] of sql.replace(QUOTES_AND_COMMENTS, ' ').matchAll(/[()]|\w+/g)) {
    if (token === '(') depth++;
    else if (token === ')') depth--;
    else if (depth === 0) words.push(token);
  }
  const outline = words.join(' ');
  return /^(with (?:(?!select )\w+ )*)?(insert|update|delete|merge) /i.test(outline) && !/ returning\b/i.test(outline);
}

/** Prisma has one call for the rows, and another for their count. */
const onPrisma =
  (transaction: AnyRow): Run =>
  async (sql: string, values: unknown[]): Promise<QueryResult<unknown>> =>
    isSilentWrite(sql)
      ? counted([], await transaction.$executeRawUnsafe(sql, ...values))
      : counted(await transaction.$queryRawUnsafe(sql, ...values));

/** A plugin could rename the columns. */
const onKysely =
  (transaction: AnyRow): Run =>
  async (sql: string, parameters: unknown[]): Promise<QueryResult<unknown>> => {
    const query = { kind: 'RawNode', sqlFragments: [sql], parameters: [] };
    const compiled = { sql, parameters, query, queryId: { queryId: 'join' } };
    const { rows, numAffectedRows } = await transaction.withoutPlugins().executeQuery(compiled);
    return counted(rows, numAffectedRows);
  };

const onKnex =
  (transaction: AnyRow): Run =>
  async (sql: string, values: unknown[]): Promise<QueryResult<unknown>> => {
    const client = await transaction.client.acquireConnection();
    // Its connection is back in the pool then, and may be in someone else's transaction.
    if (transaction.isCompleted()) throw notATransaction();
    return queryPg(client, sql, values);
  };

const onPostgresJs =
  (transaction: AnyRow): Run =>
  async (sql: string, values: unknown[]): Promise<QueryResult<unknown>> => {
    const result = await transaction.unsafe(sql, values);
    return counted([...result], result.count);
  };

const onTypeOrm =
  (runner: AnyRow): Run =>
  async (sql: string, values: unknown[]): Promise<QueryResult<unknown>> => {
    const { records, affected } = await runner.query(sql, values, true);
    return counted(records, affected);
  };

function runnerOf(given: AnyRow): Run | undefined {
  if (typeof given.$queryRawUnsafe === 'function') return given.$connect ? undefined : onPrisma(given);
  if (typeof given.executeQuery === 'function' && typeof given.selectFrom === 'function') return onKysely(given);
  // Knex and Drizzle write placeholders in ways of their own, so these go to the connection underneath.
  if (given.isTransaction && given.client?.acquireConnection) return onKnex(given);
  const underDrizzle = given.session?.client;
  if (typeof underDrizzle?.query === 'function') return onClient(underDrizzle);
  if (typeof underDrizzle?.unsafe === 'function') return onPostgresJs(underDrizzle);
  const runner = given.queryRunner ?? given;
  if (runner.isTransactionActive) return onTypeOrm(runner);
  return typeof given.escapeLiteral === 'function' ? onClient(given as PgClient) : undefined;
}

function notATransaction(): AmqpError {
  return new AmqpError(
    'NOT_A_TRANSACTION',
    'db.join takes an open transaction of Kysely, Drizzle, Knex, TypeORM or Prisma, or a pg client after its "begin". ' +
      'Give it that, and not the pool or the main client.',
  );
}

export function queryableOf(transaction: unknown): Queryable {
  const run = runnerOf(Object(transaction));
  if (!run) throw notATransaction();
  return {
    query: <Row>(sql: string, values: readonly unknown[] = []): Promise<QueryResult<Row>> =>
      run(sql, [...values]) as Promise<QueryResult<Row>>,
  };
}

/** Gives the id of the transaction that is open, in one round trip. */
export async function transactionIdIn(foreign: Queryable): Promise<string> {
  // A statement without values is one message. Outside a transaction it starts its own, and the two times are the same.
  const { rows } = await foreign.query(
    'select case when statement_timestamp() <> transaction_timestamp() then txid_current()::text end as id',
  );
  const id = rows[0]?.id;
  if (!id) throw notATransaction();
  return id;
}

/** The condition that a statement runs in the transaction with this id, if one is given. Its owner may have ended that. */
export const isStillIn = (parameter: string): string =>
  `(${parameter}::text is null or ${parameter}::text = txid_current()::text)`;
