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
  (client: PgClient | Promise<PgClient>): Run =>
  async (sql: string, values: unknown[]): Promise<QueryResult<unknown>> =>
    queryPg(await client, sql, values);

function runnerOf(given: AnyRow): Run | undefined {
  if (typeof given.$queryRawUnsafe === 'function')
    return async (sql, values) => counted(await given.$queryRawUnsafe(sql, ...values));
  if (typeof given.executeQuery === 'function' && typeof given.selectFrom === 'function') {
    return async (sql, parameters) => {
      const query = { kind: 'RawNode', sqlFragments: [sql], parameters: [] };
      const { rows, numAffectedRows } = await given.executeQuery({
        sql,
        parameters,
        query,
        queryId: { queryId: 'join' },
      });
      return counted(rows, numAffectedRows);
    };
  }
  // Knex and Drizzle write placeholders in ways of their own, so these go to the connection underneath.
  if (given.isTransaction && given.client?.acquireConnection) return onClient(given.client.acquireConnection());
  if (typeof given.session?.client?.query === 'function') return onClient(given.session.client);
  const runner = given.queryRunner ?? given;
  if (runner.isTransactionActive) {
    return async (sql, values) => {
      const { records, affected } = await runner.query(sql, values, true);
      return counted(records, affected);
    };
  }
  return typeof given.escapeLiteral === 'function' ? onClient(given as PgClient) : undefined;
}

export function notATransaction(cause?: unknown): AmqpError {
  return new AmqpError(
    'NOT_A_TRANSACTION',
    'db.join takes an open transaction of Kysely, Drizzle, Knex, TypeORM or Prisma, or a pg client after its "begin". ' +
      'Give it that, and not the pool or the main client.',
    { cause },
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
