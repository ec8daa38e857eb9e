import type { Entry } from '../../model/entry.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Api } from '../http/api.js';
import { readableQueue } from './browser.js';
import { idOf, seqOf } from './reading.js';

const PATH = '/api/springhare/contents/:vhost';

/** Counts for a question to the user, and a purge that takes no more than was counted. */
export function contentsRoutes(api: Api): void {
  api.get(PATH, (call) => {
    const { queues, delays } = call.vhost();
    return {
      queues: queues.size,
      messages: [...queues.values()].reduce((sum, queue) => sum + queue.messageCount + queue.unackedCount, 0),
      delayed: [...delays].reduce((sum, { size }) => sum + size, 0),
    };
  });
  api.get(`${PATH}/:queue`, (call) => {
    const queue = call.queue();
    const { messageCount: ready, unackedCount: unacked, consumers } = queue;
    return { ready, unacked, consumers: consumers.all.size, mark: markOf(queue) };
  });
  api.delete(`${PATH}/:queue`, (call) => {
    const queue = readableQueue(call);
    const isCounted = upTo(queue, call.query.mark);
    let left = call.count('limit', Infinity);
    return { discarded: queue.purge((entry) => isCounted(entry) && left-- > 0) };
  });
}

/** Stands for the messages that the queue has had so far. */
export function markOf(queue: Queue): string {
  return idOf(queue, { seq: queue.lastSeq });
}

export function upTo(queue: Queue, mark: string = markOf(queue)): (entry: Entry) => boolean {
  const last = seqOf(queue, mark) ?? 0;
  return ({ seq }) => seq <= last;
}
