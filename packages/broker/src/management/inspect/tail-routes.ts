import type { Exchange } from '../../model/exchange.js';
import { type Api, textAnswer } from '../http/api.js';
import type { Call } from '../http/call.js';
import { ApiError } from '../http/errors.js';
import { readsAll, requireReadsAll, truncation } from './reading.js';
import { BACKLOG_BYTES, Tail, type TailReader } from './tail.js';

const LINES = 'application/x-ndjson';
/** A browser lets a hidden tab's timers run once a minute. */
const READER_PATIENCE = 90_000;
const READERS_A_USER = 50;

type Wishes = Pick<TailReader, 'truncate' | 'maxRate' | 'isReading'>;

/** Lines that wait for a reader who asks again and again, as a browser must: it has only six connections. */
interface Mailbox {
  readonly user: string;
  readonly exchange: Exchange;
  readonly isAllowed: () => boolean;
  lines: string;
  readAt: number;
  close(): void;
}

export function tailRoutes(api: Api): void {
  const mailboxes = new Map<string, Mailbox>();
  const keyOf = ({ user, query }: Call): string => JSON.stringify([user, query.reader]);
  const PATH = '/api/springhare/tail/:vhost/:exchange';

  api.get(PATH, (call) => {
    const exchange = call.exchange();
    const session = call.session();
    requireReadsAll(session, exchange);
    const wishes = {
      truncate: truncation(call),
      maxRate: call.count('max_rate', 100, 100_000),
      isReading: () => call.isLoggedIn && readsAll(session, exchange.name),
    };
    if (call.query.reader === undefined) return stream(call, exchange, wishes);
    const key = keyOf(call);
    const known = mailboxes.get(key);
    if (known && (known.exchange !== exchange || !known.isAllowed())) known.close();
    const mailbox = mailboxes.get(key) ?? openMailbox(key, call.user, exchange, wishes);
    const { lines } = mailbox;
    Object.assign(mailbox, { lines: '', readAt: Date.now() });
    return textAnswer(lines, LINES);
  });
  api.addUnsaved('DELETE', PATH, (call) => mailboxes.get(keyOf(call))?.close());

  function openMailbox(key: string, user: string, exchange: Exchange, wishes: Wishes): Mailbox {
    if ([...mailboxes.values()].filter((other) => other.user === user).length >= READERS_A_USER)
      throw new ApiError(429, 'too_many_requests', `A user may have ${READERS_A_USER} tails open.`);
    const close = (): void => {
      mailboxes.delete(key);
      tail.cancel();
    };
    const mailbox: Mailbox = { user, exchange, isAllowed: wishes.isReading, lines: '', readAt: Date.now(), close };
    const tail = new Tail(exchange, {
      ...wishes,
      room: () => BACKLOG_BYTES - mailbox.lines.length,
      take(lines: string): void {
        mailbox.lines += lines;
      },
      isReading: () => wishes.isReading() && Date.now() - mailbox.readAt < READER_PATIENCE,
      end: close,
    });
    mailboxes.set(key, mailbox);
    return mailbox;
  }
}

function stream({ request }: Call, exchange: Exchange, wishes: Wishes): Response {
  let tail: Tail;
  const start = (output: ReadableStreamDefaultController<Uint8Array>): void => {
    tail = new Tail(exchange, {
      ...wishes,
      room: () => output.desiredSize ?? 0,
      take: (lines) => output.enqueue(Buffer.from(lines)),
      isReading: () => wishes.isReading() && !request.socket.destroyed && request.method !== 'HEAD',
      end: () => output.close(),
    });
  };
  const strategy = new ByteLengthQueuingStrategy({ highWaterMark: BACKLOG_BYTES });
  const body = new ReadableStream({ start, cancel: () => tail.cancel() }, strategy);
  return new Response(body, { headers: { 'content-type': LINES, 'transfer-encoding': 'chunked' } });
}
