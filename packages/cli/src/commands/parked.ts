import type { Command } from 'commander';
import {
  type ConnectionFactory,
  fingerprintOf,
  messageOf,
  onlyThose,
  type ParkedGroup,
  type ParkedMessage,
  type ParkedOptions,
  RabbitAdmin,
  type ReplayOptions,
} from '#client';
import { isParkingQueue, PARKED_SUFFIX } from '#conventions';
import { examples } from '../help.js';
import { shownMessage } from '../output/message.js';
import { counted, note, printJson, report } from '../output/print.js';
import { withProgress } from '../output/progress.js';
import { requireConsent } from '../output/question.js';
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
  group?: string;
  rate?: number;
  yes?: boolean;
  from?: string;
  requeue?: boolean;
}

const LISTED = 100;
const CELL_LENGTH = 60;

export function register(program: Command): void {
  const group = program.command('parked').description('list, replay and discard messages that failed');
  const listing = choosing(
    group,
    'list [queue]',
    "show a queue's parked messages or, with no queue, the parking queues",
  );
  const listExamples = ['springhare parked list', "springhare parked list orders.unpaid --json | jq '.[].stacktrace'"];
  examples(listing.action(list), listExamples);
  examples(choosing(group, 'groups <queue>', "count a queue's parked messages by their errors").action(listGroups), [
    'springhare parked groups orders.unpaid',
  ]);
  const discarding = paced(choosing(group, 'discard <queue>', 'remove parked messages for good')).option(
    '--yes',
    'do not ask first',
  );
  examples(discarding.action(discard), ['springhare parked discard orders.unpaid --group 5f1c0a7e9b3d2c41']);
  const replaying = paced(
    choosing(group, 'replay <queue>', 'send parked messages back to the queue where they failed'),
  );
  const replayExamples = [
    'springhare parked replay orders.unpaid',
    'springhare parked replay orders.unpaid --error ECONNREFUSED --rate 50',
  ];
  examples(replaying.action(replay), replayExamples);
  examples(group, [...listExamples, ...replayExamples]);
}

function choosing(group: Command, usage: string, description: string): Command {
  return remoteCommand(group, usage, description)
    .option('-n, --count <number>', `the most messages (default: ${LISTED} to list, and otherwise all)`, wholeNumber(1))
    .option('--id <message-id>', 'only this message (repeatable)', repeatable)
    .option('--error <text>', 'only messages whose error contains this text')
    .option('--group <id>', "only messages of this group, as 'parked groups' shows it")
    .option('--from <queue>', 'read this dead-letter queue in place of <queue>.parked')
    .option('--requeue', 'with --from, read a quorum queue, where copies then take the places of its messages');
}

function paced(command: Command): Command {
  return command.option('--rate <number>', 'the most messages a second (default: no limit)', wholeNumber(1));
}

async function withParked<T>(
  queue: string,
  choice: Choice,
  work: (admin: RabbitAdmin, options: ParkedOptions, connections: ConnectionFactory) => Promise<T>,
): Promise<T> {
  const { from, group, count: limit, id: ids, error: text } = choice;
  if (from !== undefined && !choice.requeue) await requireSafeToRequeue(new ManagementApi(choice), from);
  const filter = ({ message, error = '' }: ParkedMessage): boolean =>
    (!ids || ids.includes(message.properties.messageId ?? '')) && error.includes(text ?? '');
  return withConnections(choice, async (connections) => {
    const admin = new RabbitAdmin(connections);
    // A misspelt name must not look like a queue with nothing parked.
    const known = from ?? (await admin.getQueueInfo(queue + PARKED_SUFFIX)) ?? (await admin.getQueueInfo(queue));
    if (known === null)
      throw new Error(`There is no queue '${queue}'. 'springhare parked list' shows the parking queues.`);
    return work(admin, { from, group, limit, filter }, connections);
  });
}

async function list(queue: string | undefined, choice: Choice): Promise<void> {
  if (queue === undefined) return listQueues(choice);
  const limit = choice.count ?? LISTED;
  const parked = await withParked(queue, choice, (admin, options) =>
    withProgress('Reading', () => admin.listParked(queue, { ...options, limit })),
  );
  const items = parked.map(({ message, exchange, routingKey, queue: origin, error, stack, parkedAt }) => ({
    id: message.properties.messageId ?? null,
    original_queue: origin ?? null,
    parked_at: parkedAt?.toISOString() ?? null,
    error: error ?? null,
    stacktrace: stack ?? null,
    ...shownMessage(message),
    exchange,
    routing_key: routingKey,
  }));
  if (choice.json) await printJson(items);
  else if (items.length === 0) noteNone(queue, choice);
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

function noteNone(queue: string, { from }: Choice): void {
  note(`No message of '${queue}' is parked.${from === undefined ? ' To read a dead-letter queue, add --from.' : ''}`);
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

function readGroups(admin: RabbitAdmin, queue: string, options: ParkedOptions): Promise<ParkedGroup[]> {
  return withProgress('Reading', (progress) => {
    const filter = (parked: ParkedMessage): boolean => {
      progress.done++;
      return options.filter?.(parked) ?? true;
    };
    return admin.groupParked(queue, { ...options, filter });
  });
}

async function listGroups(queue: string, choice: Choice): Promise<void> {
  const groups = await withParked(queue, choice, (admin, options) => readGroups(admin, queue, options));
  const items = groups.map(({ id, count, firstAt, lastAt, queue: origin, error }) => ({
    ...{ id, count, first_at: firstAt?.toISOString() ?? null, last_at: lastAt?.toISOString() ?? null },
    ...{ original_queue: origin ?? null, error },
  }));
  if (choice.json) await printJson(items);
  else if (items.length === 0) noteNone(queue, choice);
  else await printTable(['group', 'messages', 'first', 'last', 'queue', 'error'], items.map(Object.values));
}

/** Runs a replay or a discard with its progress shown. Ctrl+C stops it between two messages. */
function removing(
  label: string,
  done: string,
  choice: Choice,
  remove: (more: ReplayOptions) => Promise<number>,
  chosen?: number,
): Promise<number> {
  return withProgress(label, async (progress) => {
    const stop = new AbortController();
    const interrupt = (): void => stop.abort();
    process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
    const isWhole = !choice.id && choice.error === undefined && choice.group === undefined;
    const onProgress = (count: number, total: number): void =>
      void Object.assign(progress, {
        done: count,
        total: chosen ?? (isWhole ? Math.min(total, choice.count ?? total) : undefined),
      });
    try {
      const count = await remove({ rate: choice.rate, signal: stop.signal, onProgress });
      if (stop.signal.aborted) throw new Error('Interrupted.');
      const missed = (progress.total ?? 0) - count;
      if (missed > 0) note(`${counted(missed, 'message')} had gone, or another reader has them.`);
      return count;
    } catch (error) {
      throw new Error(`${messageOf(error)} ${done} ${counted(progress.done, 'message')}; the rest are still parked.`);
    } finally {
      process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    }
  });
}

function requireFound(queue: string, { id, group }: Choice, count: number): void {
  if (count === 0 && (id || group))
    throw new Error(`No parked message of '${queue}' ${id ? 'has that id' : 'is of that group'}.`);
}

async function replay(queue: string, choice: Choice): Promise<void> {
  const replayed = await withParked(queue, choice, (admin, options) =>
    removing('Replaying', 'Replayed', choice, (more) => admin.replayParked(queue, { ...options, ...more })),
  );
  requireFound(queue, choice, replayed);
  await report(choice, `Replayed ${counted(replayed, 'message')}.`, { replayed });
}

function fingerprintsOf({ parts }: ConnectionFactory, queue: string, options: ParkedOptions): Promise<string[]> {
  return withProgress('Reading', async (progress) => {
    const all: string[] = [];
    await parts.parked.each(queue, { ...options, keepsOrder: true }, (parked) => {
      progress.done = all.push(fingerprintOf(parked));
    });
    return all;
  });
}

async function discard(queue: string, choice: Choice): Promise<void> {
  const discarded = await withParked(queue, choice, async (admin, options, connections) => {
    const shown = choice.yes ? undefined : await fingerprintsOf(connections, queue, options);
    const count = shown?.length;
    if (count === 0) return 0;
    if (count) await requireConsent(`Discard ${counted(count, 'parked message')} of '${queue}' for good?`);
    const chosen = shown ? { ...options, limit: count, filter: onlyThose(shown) } : options;
    return removing(
      'Discarding',
      'Discarded',
      choice,
      (more) => admin.discardParked(queue, { ...chosen, ...more }),
      count,
    );
  });
  requireFound(queue, choice, discarded);
  await report(choice, `Discarded ${counted(discarded, 'message')}.`, { discarded });
}
