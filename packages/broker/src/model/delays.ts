import { Heap } from './collections/heap.js';
import { Timer } from './deadlines.js';
import { Entry } from './entry.js';
import { preconditionFailed } from './errors.js';
import type { Exchange } from './exchange.js';
import { type Field, integerOf, longField } from './fields.js';
import type { Message } from './message.js';
import { MessageStorage } from './message-storage.js';
import type { Destination } from './routing.js';

/** How many messages are released before sockets get a turn. */
const BATCH = 10_000;

/** The whole milliseconds that a message asks to wait: 0 if it asks for none, and NaN if it asks for nonsense. */
export function delayOf(message: Message): number {
  const field = message.headers.get('x-delay');
  const loose = field?.type === 'longstr' || field?.type === 'float' || field?.type === 'double';
  const delay = Math.trunc(loose ? Number(field.value === '' ? NaN : field.value) : (integerOf(field) ?? 0));
  return delay > Number.MAX_SAFE_INTEGER ? NaN : delay;
}

export function invalidDelay(message: Message): Error {
  return preconditionFailed(
    `invalid x-delay '${message.headers.get('x-delay')?.value}': expected a number of milliseconds`,
  );
}

function negated(delay: number): Field {
  return delay <= 2 ** 31 ? { type: 'signedint', value: -delay } : longField(-delay);
}

/** The messages that wait in one delayed exchange. An entry's `seq` is its id, and its `deadline` its due time. */
export class Delays implements Destination {
  readonly kind = 'delay';
  routeStamp = 0;
  private readonly waiting = new Heap<Entry>(
    (a, b) => a.deadline < b.deadline || (a.deadline === b.deadline && a.seq < b.seq),
  );
  private readonly storage: MessageStorage;
  private readonly timer: Timer;
  private seq = 0;

  constructor(private readonly exchange: Exchange) {
    const { vhost, name, definition } = exchange;
    this.storage = new MessageStorage(vhost.model, {
      kind: 'exchange',
      vhost: vhost.name,
      name,
      durable: definition.durable,
    });
    this.timer = new Timer(vhost.model.deadlines, (reached) => this.releaseDue(reached));
    this.storage.recover((entry) => this.add(entry));
  }

  get name(): string {
    return this.exchange.name;
  }

  get size(): number {
    return this.waiting.length;
  }

  enqueue(message: Message): boolean {
    if (this.exchange.deleted) return true;
    const due = this.exchange.vhost.model.clock.now() + delayOf(message);
    const entry = new Entry(this.seq + 1, message, message.bodySize, 0, due);
    this.storage.put(entry, message, true, this.size);
    this.add(entry);
    return true;
  }

  /** Soonest first. */
  entries(): Iterable<Entry> {
    return this.waiting;
  }

  messageOf(entry: Entry): Message {
    return this.storage.get(entry);
  }

  /** Routes a waiting message at once. Returns whether there was one of that id. */
  deliverNow(id: number): boolean {
    return this.withdraw(id, (entry) => this.release(entry));
  }

  /** Drops a waiting message. Returns whether there was one of that id. */
  cancel(id: number): boolean {
    return this.withdraw(id, (entry) => this.storage.remove(entry));
  }

  destroy(): void {
    this.timer.cancel();
    this.storage.destroy();
    this.waiting.retain((entry) => {
      this.storage.remove(entry);
      return false;
    });
  }

  private add(entry: Entry): void {
    this.seq = entry.seq;
    this.waiting.push(entry);
    this.timer.fireBy(entry.deadline);
  }

  private withdraw(id: number, then: (entry: Entry) => void): boolean {
    let found: Entry | undefined;
    this.waiting.retain((entry) => {
      if (entry.seq === id) found = entry;
      return entry !== found;
    });
    if (found) then(found);
    return found !== undefined;
  }

  private readonly watchNext = (): void => this.timer.fireBy(this.waiting.peek()?.deadline ?? Infinity);

  private releaseDue(reached: number): void {
    const { diskThrottle } = this.exchange.vhost.model;
    let admitted = true;
    try {
      for (let left = BATCH; left > 0 && (this.waiting.peek()?.deadline ?? Infinity) <= reached; left--) {
        admitted = diskThrottle.admits(this.waiting.peek() as Entry, this.watchNext);
        if (!admitted) return;
        this.release(this.waiting.shift() as Entry);
      }
    } finally {
      if (admitted) this.watchNext();
    }
  }

  private release(entry: Entry): void {
    const waited = this.storage.get(entry);
    const message = waited.withHeader('x-delay', negated(delayOf(waited)));
    const { exchange } = this;
    exchange.vhost.deliver(exchange, message, exchange.vhost.routing.route(exchange, message, 'delay'), 'delay');
    this.storage.remove(entry);
  }
}
