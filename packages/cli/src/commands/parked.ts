import type { Command } from 'commander';
import { messageOf, type ParkedMessage, type ParkedOptions, RabbitAdmin } from '#client';
import { isParkingQueue, PARKED_SUFFIX } from '#conventions';
import { examples } from '../help.js';
import { shownMessage } from '../output/message.js';
import { counted, note, printJson, report } from '../output/print.js';
import { withProgress } from '../output/progress.js';
import { printTable } from '../output/table.js';
import { repeatable, wholeNumber } from '../parsers.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { withConnections } from '../remote/client.js';
import { requireSafeToRequeue } from '../remote/looking.js';
import { ManagementApi, path } from '../remote/management-api.js';

interface Choice extends RemoteOptions {
  count?: number;
  id?: string[];
  error?: string;
  from?: string;
  requeue?: boolean;
}

const LISTED = 100;
const CELL_LENGTH = 60;

export function register(program: Command): void {
  const group = program.command('parked').description('list and replay messages that failed');
  const listing = choosing(
    group,
    'list [queue]',
    "show a queue's parked messages or, with no queue, the parking queues",
  );
  const listExamples = ['springhare parked list', "springhare parked list orders.unpaid --json | jq '.[].stacktrace'"];
  examples(listing.action(list), listExamples);
  const replaying = choosing(group, 'replay <queue>', 'send parked messages back to the queue where they failed');
  const replayExamples = [
    'springhare parked replay orders.unpaid',
    'springhare parked replay orders.unpaid --error ECONNREFUSED',
  ];
  examples(replaying.action(replay), replayExamples);
  examples(group, [...listExamples, ...replayExamples]);
}

function choosing(group: Command, usage: string, description: string): Command {
  return remoteCommand(group, usage, description)
    .option('-n, --count <number>', `the most messages (default: ${LISTED} to list, and all to replay)`, wholeNumber(1))
    .option('--id <message-id>', 'only this message (repeatable)', repeatable)
    .option('--error <text>', 'only messages whose error contains this text')
    .option('--from <queue>', 'read this dead-letter queue in place of <queue>.parked')
    .option('--requeue', 'with --from, read a quorum queue, where copies then take the places of its messages');
}

async function withParked<T>(
  queue: string,
  choice: Choice,
  work: (admin: RabbitAdmin, options: ParkedOptions) => Promise<T>,
): Promise<T> {
  const { from, count: limit, id: ids, error: text } = choice;
  if (from !== undefined && !choice.requeue) await requireSafeToRequeue(new ManagementApi(choice), from);
  const filter = ({ message, error = '' }: ParkedMessage): boolean =>
    (!ids || ids.includes(message.properties.messageId ?? '')) && error.includes(text ?? '');
  return withConnections(choice, async (connections) => {
    const admin = new RabbitAdmin(connections);
    // A misspelt name must not look like a queue with nothing parked.
    const known = from ?? (await admin.getQueueInfo(queue + PARKED_SUFFIX)) ?? (await admin.getQueueInfo(queue));
    if (known === null)
      throw new Error(`There is no queue '${queue}'. 'springhare parked list' shows the parking queues.`);
    return work(admin, { from, limit, filter });
  });
}

async function list(queue: string | undefined, choice: Choice): Promise<void> {
  if (queue === undefined) return listQueues(choice);
  const limit = choice.count ?? LISTED;
  const parked = await withParked(queue, choice, (admin, options) =>
    withProgress('Reading', () => admin.listParked(queue, { ...options, limit })),
  );
  const items = parked.map(({ message, exchange, routingKey, queue: origin, error, stack }) => ({
    id: message.properties.messageId ?? null,
    original_queue: origin ?? null,
    error: error ?? null,
    stacktrace: stack ?? null,
    ...shownMessage(message),
    exchange,
    routing_key: routingKey,
  }));
  if (choice.json) await printJson(items);
  else if (items.length === 0) note(`No message of '${queue}' is parked.`);
  else {
    const rows = items.map((item) => [
      item.id,
      item.original_queue,
      item.routing_key,
      shortened(item.error),
      shortened(item.payload),
    ]);
    await printTable(['id', 'queue', 'key', 'error', 'body'], rows);
  }
  if (choice.count === undefined && items.length === limit)
    note(`These are the first ${limit}. For more, use --count.`);
}

function shortened(text: string | null): string | null {
  return text && text.length > CELL_LENGTH ? `${text.slice(0, CELL_LENGTH - 1)}…` : text;
}

async function listQueues(options: RemoteOptions): Promise<void> {
  const api = new ManagementApi(options);
  const all = await api.get<{ name: string; messages?: number }[]>(path`/queues/${api.vhost}?columns=name,messages`);
  const queues = all.filter(({ name }) => isParkingQueue(name));
  if (options.json) await printJson(queues);
  else if (queues.length === 0) note(`Nothing is parked in vhost '${api.vhost}'.`);
  else
    await printTable(
      ['name', 'messages'],
      queues.map(({ name, messages }) => [name, messages]),
    );
}

async function replay(queue: string, choice: Choice): Promise<void> {
  const replayed = await withParked(queue, choice, (admin, options) =>
    withProgress('Replaying', async (progress) => {
      const onProgress = (done: number, total: number): void => void Object.assign(progress, { done, total });
      return admin.replayParked(queue, { ...options, onProgress }).catch((error) => {
        throw new Error(
          `${messageOf(error)} Replayed ${counted(progress.done, 'message')}; the rest are still parked.`,
        );
      });
    }),
  );
  if (choice.id && replayed === 0) throw new Error(`No parked message of '${queue}' has that id.`);
  await report(choice, `Replayed ${counted(replayed, 'message')}.`, { replayed });
}
