import { randomBytes } from 'node:crypto';
import type { Entry } from '../../model/entry.js';
import type { Exchange } from '../../model/exchange.js';
import type { Session } from '../../model/session/session.js';
import type { Call } from '../http/call.js';
import { notAuthorised } from '../http/errors.js';
import { ANSWER_LIMIT, type MessageJson } from '../views/message.js';

export function truncation(call: Call): number {
  return call.count('truncate', 50_000);
}

export function pageRange(call: Call): { offset: number; limit: number } {
  return { offset: call.count('offset', 0), limit: call.count('limit', 50, 500) };
}

/** Reads `items` only as far as the page reaches, and shows only those on it. */
export function messagePage<T, Json extends MessageJson>(
  call: Call,
  total: number,
  items: Iterable<T>,
  show: (item: T, truncate: number, position: number) => Json,
): { total: number; offset: number; items: Json[] } {
  const { offset, limit } = pageRange(call);
  const truncate = truncation(call);
  const page: Json[] = [];
  let position = 0;
  let size = 0;
  for (const item of items) {
    if (page.length === limit || size > ANSWER_LIMIT) break;
    if (position++ < offset) continue;
    const json = show(item, truncate, position - 1);
    size += json.payload.length;
    page.push(json);
  }
  return { total, offset, items: page };
}

/** Whether the user could bind to the exchange with any key, and so may see all that passes through it. */
export function readsAll({ model, user, vhost }: Session, exchange: string): boolean {
  const { access } = model;
  return (
    access.may(user, vhost.name, 'read', exchange || 'amq.default') &&
    !access.topicRule(user, vhost.name, 'read', exchange)
  );
}

export function requireReadsAll(session: Session, exchange: Exchange): void {
  if (!readsAll(session, exchange.name)) throw notAuthorised(`User '${session.user}' may not read all of ${exchange}`);
}

const prefixes = new WeakMap<object, string>();

/** Sequence numbers restart with their queue or exchange, and a stale page must not hit somebody else's message. */
function idPrefix(owner: object): string {
  const prefix = prefixes.get(owner) ?? `${randomBytes(6).toString('hex')}-`;
  prefixes.set(owner, prefix);
  return prefix;
}

export function idOf(owner: object, entry: Pick<Entry, 'seq'>): string {
  return idPrefix(owner) + entry.seq;
}

/** The sequence number in one of the owner's ids, or `undefined` for any other id. */
export function seqOf(owner: object, id: string): number | undefined {
  const prefix = idPrefix(owner);
  return id.startsWith(prefix) ? Number(id.slice(prefix.length)) : undefined;
}
