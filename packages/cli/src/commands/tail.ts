import type { Command } from 'commander';
import { parseExactJson, printableLine, stringifyExactJson } from '#conventions';
import { examples } from '../help.js';
import { linesOf } from '../lines.js';
import { describeMessage, type ShownMessage } from '../output/message.js';
import { counted, note, print } from '../output/print.js';
import { repeatable, wholeNumber } from '../parsers.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { withChannel } from '../remote/client.js';
import { ManagementApi, path, WHOLE_BODIES } from '../remote/management-api.js';
import { copiedRules, tailThroughQueue } from '../remote/tail-queue.js';

interface TailOptions extends RemoteOptions {
  count?: number;
  bind?: string[];
}

type TailLine =
  { type: 'open' } | { type: 'skipped'; count: number } | ({ type: 'message'; at: number } & ShownMessage);

const MAX_RATE = 10_000;

export function register(program: Command): void {
  const command = remoteCommand(program, 'tail <exchange>', 'show messages as they pass an exchange, and take none')
    .option('-n, --count <number>', 'stop after this many', wholeNumber(1))
    .option(
      '--bind <key>',
      'show what this binding key matches; those messages then count as routed (repeatable)',
      repeatable,
    )
    .action(tail);
  examples(command, ['springhare tail orders', "springhare tail amq.topic --bind 'audit.#' --json | jq .payload"]);
}

async function tail(exchange: string, options: TailOptions): Promise<void> {
  let left = options.count ?? Infinity;
  const showAll = async (messages: AsyncIterable<ShownMessage>): Promise<void> => {
    for await (const message of messages) {
      await print(options.json ? stringifyExactJson(message) : describeMessage(message));
      if (--left === 0) return;
    }
    throw new Error('The broker ended the tail.');
  };
  const announce = (what: string) => (): void => note(printableLine(`Showing ${what}. Ctrl+C stops.`));

  if (options.bind) {
    const rules = options.bind.map((key) => ({ routing_key: key, arguments: {} }));
    const ready = announce(`what '${exchange}' routes by ${options.bind.join(' or ')}`);
    return withChannel(options, (channel) => showAll(tailThroughQueue(channel, exchange, async () => rules, ready)));
  }
  const api = new ManagementApi(options);
  if (await api.isSpringhare())
    return showAll(streamed(api, exchange, announce(`all that is published to '${exchange}'`)));
  const rules = await copiedRules(api, exchange);
  const ready = announce(`what '${exchange}' routes straight to a queue; for more, use --bind`);
  return withChannel(options, (channel) => showAll(tailThroughQueue(channel, exchange, rules, ready)));
}

async function* streamed(api: ManagementApi, exchange: string, ready: () => void): AsyncGenerator<ShownMessage> {
  const response = await api.open(
    'GET',
    path`/springhare/tail/${api.vhost}/${exchange || 'amq.default'}?max_rate=${MAX_RATE}&truncate=${WHOLE_BODIES}`,
    { subject: api.describe('exchange', exchange) },
  );
  try {
    for await (const bytes of linesOf(response)) {
      const line = parseExactJson(bytes.toString()) as TailLine;
      if (line.type === 'open') ready();
      else if (line.type === 'skipped') note(`Skipped ${counted(line.count, 'message')} that came too fast.`);
      else {
        const { type: _type, at: _at, ...message } = line;
        yield message;
      }
    }
  } catch (cause) {
    throw new Error('The connection to the broker was lost.', { cause });
  }
}
