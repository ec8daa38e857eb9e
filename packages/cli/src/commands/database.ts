import type { Command } from 'commander';
import { DEFAULT_SCHEMA, migrationSql, type Outbox, quotedSchema } from '#database';
import { examples } from '../help.js';
import { counted, print, printJson, report } from '../output/print.js';
import { printTable } from '../output/table.js';
import { wholeNumber } from '../parsers.js';
import { openTables } from '../remote/database.js';

interface Options {
  schema: string;
  url?: string;
  json?: boolean;
}

const withSchema = (command: Command): Command =>
  command.option('--schema <name>', "the schema of Springhare's tables", DEFAULT_SCHEMA);

const withAddress = (command: Command): Command =>
  withSchema(command).option('--url <url>', 'default: DATABASE_URL').option('--json', 'print JSON');

export function register(program: Command): void {
  const database = program.command('database').description("print Springhare's tables, and look into the outbox");
  withSchema(database.command('sql'))
    .description('print the SQL that creates the tables')
    .option('--from <format>', 'the format that the tables have now; 0 is none', wholeNumber(), 0)
    .action(({ schema, from }: Options & { from: number }) => print(migrationSql(quotedSchema(schema), from).trim()));
  withAddress(database.command('parked'))
    .description('list the messages that are parked in the outbox')
    .option('--limit <count>', 'the most to list', wholeNumber(1), 100)
    .action(listParked);
  withAddress(database.command('replay [ids...]'))
    .description('have the application send these parked messages again, or all')
    .action(async (ids: string[], options: Options) => {
      const replayed = await withOutbox(options, (outbox) => outbox.replayParked(ids.length > 0 ? ids : undefined));
      await report(options, `${counted(replayed, 'message')} will be sent again.`, { replayed });
    });
  examples(database, ['springhare database sql > 001-springhare.sql', 'springhare database parked']);
}

async function listParked(options: Options & { limit: number }): Promise<void> {
  const parked = await withOutbox(options, (outbox) => outbox.listParked({ limit: options.limit }));
  const rows = parked.map(({ id, sentAt, exchange, routingKey, message, error }) => {
    return {
      id,
      sent: sentAt.toISOString(),
      exchange,
      key: routingKey,
      messageId: message.properties.messageId,
      error,
    };
  });
  if (options.json) await printJson(rows);
  else await printTable(['id', 'sent', 'exchange', 'key', 'message id', 'error'], rows.map(Object.values));
}

async function withOutbox<T>(
  { url = process.env.DATABASE_URL, schema }: Options,
  use: (outbox: Outbox) => Promise<T>,
): Promise<T> {
  const tables = await openTables(url, schema, '--url');
  return use(tables.outbox).finally(() => tables.close());
}
