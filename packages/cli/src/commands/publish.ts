import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { type Command, InvalidArgumentError } from 'commander';
import { Message, messageOf, RabbitTemplate } from '#client';
import { headerFromJson, parseExactJson } from '#conventions';
import { examples } from '../help.js';
import { linesOf } from '../lines.js';
import { counted, report } from '../output/print.js';
import { type Progress, withProgress } from '../output/progress.js';
import { milliseconds, wholeNumber } from '../parsers.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { withConnections } from '../remote/client.js';

interface PublishOptions extends RemoteOptions {
  exchange?: string;
  header?: Record<string, unknown>;
  type?: string;
  contentType?: string;
  delay?: number;
  expiration?: number;
  priority?: number;
  messageId?: string;
  correlationId?: string;
  replyTo?: string;
  transient?: boolean;
  mandatory: boolean;
  lines?: boolean;
}

const IN_FLIGHT = 256;
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

export function register(program: Command): void {
  const command = remoteCommand(program, 'publish', 'send a message, and fail unless it reaches a queue')
    .argument('<routing-key>', "the routing key or, without --exchange, the queue's name")
    .argument('[body]', 'the body (default: stdin)')
    .option('-e, --exchange <name>', 'the exchange (default: the default exchange)')
    .option('--lines', 'send each line of stdin that is not blank as a message')
    .option('-H, --header <name=text>', 'a header; name:=json gives a number, a boolean or a list (repeatable)', header)
    .option('--type <name>', 'the __TypeId__ header, which selects the class')
    .option('--content-type <type>', '(default: JSON for an object or an array, else text or bytes)')
    .option('--delay <time>', 'route it after this long, such as 30s or 5m', milliseconds)
    .option('--expiration <time>', 'how long it may wait in a queue', milliseconds)
    .option('--priority <number>', 'from 0 to 255', wholeNumber(0, 255))
    .option('--message-id <id>', '(default: a random UUID)')
    .option('--correlation-id <id>', 'what a reply will echo')
    .option('--reply-to <address>', 'where a reply goes')
    .option('--transient', 'do not keep it on disk')
    .option('--no-mandatory', 'succeed even if it reaches no queue')
    .action(publish);
  examples(command, [
    "springhare publish greetings 'hello'",
    `springhare publish --exchange orders placed '{"id":7}' --type Order --delay 30m`,
    'springhare publish --exchange events imported --lines < events.jsonl',
  ]);
}

function header(text: string, earlier: Record<string, unknown> = {}): Record<string, unknown> {
  const [, name, typed, value = ''] = /^(.+?)(:)?=(.*)$/s.exec(text) ?? [];
  try {
    if (name !== undefined) return { ...earlier, [name]: typed ? headerFromJson(parseExactJson(value)) : value };
  } catch (error) {
    if (error instanceof RangeError) throw new InvalidArgumentError(`Its number would be rounded: ${error.message}.`);
  }
  throw new InvalidArgumentError('Write it like region=eu, or attempts:=3 for a JSON value.');
}

async function publish(routingKey: string, body: string | undefined, options: PublishOptions): Promise<void> {
  if (options.lines && body !== undefined)
    throw new InvalidArgumentError('--lines reads the bodies from stdin, so give no body.');
  if (body === undefined && process.stdin.isTTY && !options.lines)
    throw new InvalidArgumentError('Give the body, or pipe it in.');
  const { exchange = '', type, delay, expiration, priority, messageId, correlationId, replyTo } = options;
  const headers = { ...options.header, ...(type && { __TypeId__: type }) };
  const sendOptions = {
    headers,
    delay,
    expiration,
    priority,
    messageId,
    correlationId,
    replyTo,
    persistent: !options.transient,
    mandatory: options.mandatory,
  };
  const bodies = options.lines ? lines() : [body === undefined ? await buffer(process.stdin) : Buffer.from(body)];

  const published = await withConnections(options, (connections) => {
    const template = new RabbitTemplate(connections);
    const send = (bytes: Buffer): Promise<void> =>
      template.send(
        exchange,
        routingKey,
        new Message(bytes, { contentType: options.contentType ?? contentTypeOf(bytes) }),
        sendOptions,
      );
    return withProgress('Publishing', (progress) => sendAll(bodies, send, progress));
  });
  await report(options, `Published ${counted(published, 'message')}.`, { published });
}

async function* lines(): AsyncGenerator<Buffer> {
  for await (const line of linesOf(process.stdin)) {
    const marked = line.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK);
    if (line.toString().trim() !== '') yield marked ? line.subarray(BYTE_ORDER_MARK.length) : line;
  }
}

/** Stops reading at the first failure, and then says how many the broker took. */
async function sendAll(
  bodies: Iterable<Buffer> | AsyncIterable<Buffer>,
  send: (body: Buffer) => Promise<void>,
  progress: Progress,
): Promise<number> {
  const pending: Promise<unknown>[] = [];
  const failures: unknown[] = [];
  for await (const body of bodies) {
    if (failures.length > 0) break;
    pending.push(
      send(body).then(
        () => progress.done++,
        (error) => failures.push(error),
      ),
    );
    if (pending.length >= IN_FLIGHT) await pending.shift();
  }
  await Promise.all(pending);
  if (failures.length === 0) return progress.done;
  const partly = progress.done > 0 ? ` The broker took ${counted(progress.done, 'other message')}.` : '';
  throw new Error(messageOf(failures[0]) + partly);
}

function contentTypeOf(body: Buffer): string {
  if (!isUtf8(body)) return 'application/octet-stream';
  try {
    if (JSON.parse(new TextDecoder().decode(body)) instanceof Object) return 'application/json';
  } catch {}
  return 'text/plain';
}
