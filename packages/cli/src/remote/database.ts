import { postgresUrl } from '#boot';
import { DEFAULT_SCHEMA, Inspector, Outbox, PoolDriver, quotedSchema } from '#database';

const NO_SUCH_TABLE = '42P01';

/** An application's tables, opened from outside it. */
export interface Tables {
  readonly outbox: Outbox;
  readonly inspector: Inspector;
  close(): Promise<void>;
}

export async function openTables(url: string | undefined, schema: string | undefined, flag: string): Promise<Tables> {
  if (!url) throw new Error(`The database has no address. Give ${flag}, or set DATABASE_URL.`);
  const quoted = quotedSchema(schema ?? DEFAULT_SCHEMA);
  const database = await PoolDriver.open(postgresUrl(url, 'The address'), 2);
  await database.query(`select from ${quoted}.outbox limit 0`).catch(async (cause: unknown) => {
    await database.close();
    if (Object(cause).code !== NO_SUCH_TABLE) throw cause;
    throw new Error(`The schema ${quoted} has no outbox. Name the application's with --schema.`, { cause });
  });
  return {
    outbox: new Outbox(() => ({ database, schema: quoted, onReplay: (): void => {} })),
    inspector: new Inspector(database, quoted),
    close: () => database.close(),
  };
}
