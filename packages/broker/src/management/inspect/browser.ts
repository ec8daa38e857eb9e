import type { Entry } from '../../model/entry.js';
import type { Message } from '../../model/message.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Api } from '../http/api.js';
import type { Call } from '../http/call.js';
import { messageJson } from '../views/message.js';
import { messagePage } from './reading.js';

export function browserRoutes(api: Api): void {
  api.get('/api/springhare/messages/:vhost/:queue', (call) => browse(call));
}

export function readableQueue(call: Call): Queue {
  return call.session().readableQueue(call.queue().name);
}

/** A page of the ready messages of the queue in the path, each with whatever `more` adds. */
export function browse(call: Call, more?: (queue: Queue, entry: Entry, message: Message) => object): object {
  const queue = readableQueue(call);
  return messagePage(call, queue.messageCount, queue.entries(), (entry, truncate, position) => {
    const message = queue.outgoing(entry);
    return {
      ...more?.(queue, entry, message),
      ...messageJson(message, { truncate, redelivered: entry.redelivered }),
      position,
    };
  });
}
