import type { Entry } from './entry.js';
import type { Message } from './message.js';
import type { BrokerModel } from './model.js';
import type { LogOwner, MessageLog } from './store.js';

/** Where one queue or delayed exchange keeps the messages of its entries: in memory, on disk, or both. */
export class MessageStorage {
  private log: MessageLog | undefined;

  constructor(
    private readonly model: BrokerModel,
    private readonly owner: LogOwner,
  ) {
    this.log = owner.durable ? model.store?.openLog(owner) : undefined;
  }

  recover(restore: (entry: Entry) => void): void {
    this.log?.recover((entry) => {
      this.model.memory.countPagedOut(1);
      restore(entry);
    });
  }

  /** `backlog` is how many wait before it, which tells how soon the message is needed again. */
  put(entry: Entry, message: Message, survivesRestart: boolean, backlog: number): void {
    const { store, memory } = this.model;
    if (store) {
      const durable = survivesRestart && this.owner.durable;
      const pageOut = memory.shouldPageOut(backlog);
      if (durable || pageOut) {
        this.log ??= store.openLog(this.owner);
        this.log.append(entry, message, durable);
        entry.logged = true;
        if (durable) this.model.durableWrites++;
      }
      if (pageOut) {
        entry.message = undefined;
        memory.countPagedOut(1);
        return;
      }
    }
    memory.hold(message, this);
  }

  get(entry: Entry): Message {
    return entry.message ?? (this.log as MessageLog).read(entry);
  }

  delivered(entry: Entry): void {
    if (entry.logged) this.log?.delivered(entry);
  }

  remove(entry: Entry): void {
    if (entry.logged) this.log?.remove(entry);
    if (entry.message) this.model.memory.release(entry.message);
    else this.model.memory.countPagedOut(-1);
    entry.message = undefined;
  }
}
