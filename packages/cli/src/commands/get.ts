import { type Command, Option } from 'commander';
import { stringifyExactJson } from '#conventions';
import { examples } from '../help.js';
import { describeMessage, type ShownMessage, shownMessage } from '../output/message.js';
import { note, print } from '../output/print.js';
import { wholeNumber } from '../parsers.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { withChannel, withConnections } from '../remote/client.js';
import { requireSafeToRequeue } from '../remote/looking.js';
import { ManagementApi, path, WHOLE_BODIES } from '../remote/management-api.js';

interface GetOptions extends RemoteOptions {
  count: number;
  remove?: boolean;
  requeue?: boolean;
}

type Show = (message: ShownMessage) => Promise<void>;

const PAGE = 500;

export function register(program: Command): void {
  const command = remoteCommand(program, 'get <queue>', "show a queue's first messages, and leave them in it")
    .option('-n, --count <number>', 'the most messages to show', wholeNumber(1), 1)
    .option('--remove', 'take each message off the queue, once it is printed')
    .addOption(
      new Option(
        '--requeue',
        'fetch them and put them back, even on a quorum queue, where that may change their order',
      ).conflicts('remove'),
    )
    .action(get);
  examples(command, [
    'springhare get orders.unpaid --count 10',
    'springhare get orders.unpaid --count 1000 --remove --json > saved.json',
  ]);
}

async function get(queue: string, options: GetOptions): Promise<void> {
  let shown = 0;
  const show: Show = (message) => {
    const opening = shown++ === 0 ? '[' : ',';
    return print(options.json ? opening + stringifyExactJson(message) : describeMessage(message));
  };
  try {
    await read(queue, options, show);
  } finally {
    // Removed messages exist nowhere else, so what was printed must be whole JSON even after a failure.
    if (options.json && shown > 0) await print(']');
  }
  if (shown > 0) return;
  if (options.json) await print('[]');
  else note(`No message is waiting in '${queue}'.`);
}

async function read(queue: string, options: GetOptions, show: Show): Promise<void> {
  if (options.remove) return fetch(queue, options, show);
  if (options.requeue) {
    // Printing may end the process, as a closed pipe does, so it waits until the messages are back.
    for (const message of await withConnections(options, ({ parts }) => parts.parked.look(queue, options.count))) {
      await show(shownMessage(message));
    }
    return;
  }
  const api = new ManagementApi(options);
  if (await api.isSpringhare()) return browse(api, queue, options.count, show);
  await requireSafeToRequeue(api, queue);
  await fetch(queue, options, show);
}

async function browse(api: ManagementApi, queue: string, count: number, show: Show): Promise<void> {
  for (let offset = 0; offset < count; ) {
    const { items } = await api.get<{ items: (ShownMessage & { position: number })[] }>(
      path`/springhare/messages/${api.vhost}/${queue}?offset=${offset}&limit=${Math.min(PAGE, count - offset)}&truncate=${WHOLE_BODIES}`,
      api.describe('queue', queue),
    );
    if (items.length === 0) return;
    for (const { position: _, ...message } of items) await show(message);
    offset += items.length;
  }
}

async function fetch(queue: string, options: GetOptions, show: Show): Promise<void> {
  await withChannel(options, async (channel) => {
    for (let taken = 0; taken < options.count; taken++) {
      const message = await channel.get(queue);
      if (!message) break;
      await show(shownMessage(message));
      if (options.remove) channel.ack(message.properties.deliveryTag as number);
      else if (taken === 0) note('RabbitMQ marks the messages that are shown as redelivered.');
    }
  });
}
