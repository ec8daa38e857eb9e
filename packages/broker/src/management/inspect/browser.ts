import type { Entry } from '../../model/entry.js';
import type { Message } from '../../model/message.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Api } from '../http/api.js';
import type { Call } from '../http/call.js';
import { messageJson } from '../views/message.js';
import { idOf, messagePage, seqOf } from './reading.js';

export function browserRoutes(api: Api): void {
  api.get('/api/springhare/messages/:vhost/:queue', (call) => browse(call, readableQueue(call)));
}

export function readableQueue(call: Call): Queue {
  return call.session().readableQueue(call.queue().name);
}

interface Browsing {
  readonly only?: ((entry: Entry) => boolean) | undefined;
  readonly more?: (message: Message) => object;
}

/** A page of a queue's ready messages, or the one that the query's `id` names. */
export function browse(call: Call, queue: Queue, { only, more }: Browsing = {}): object {
  const { id } = call.query;
  const seq = id === undefined ? undefined : seqOf(queue, id);
  const isWanted = id === undefined ? only : (entry: Entry): boolean => entry.seq === seq;
  const chosen = isWanted && [...queue.entries()].filter(isWanted);
  return messagePage(
    call,
    chosen?.length ?? queue.messageCount,
    chosen ?? queue.entries(),
    (entry, truncate, position) => {
      const message = queue.outgoing(entry);
      return {
        id: idOf(queue, entry),
        ...more?.(message),
        ...messageJson(message, { truncate, redelivered: entry.redelivered }),
        position,
      };
    },
  );
}
