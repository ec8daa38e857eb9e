import type { Memory } from '../model/memory.js';
import type { Message } from '../model/message.js';
import type { Frame } from './frame.js';
import { detached } from './headers.js';
import { FatalStompError, StompError } from './stomp-error.js';

const MAX_HELD = 256 * 2 ** 20;
/** What an open transaction or a step in one counts for, beside its text. */
const OVERHEAD = 512;

interface Transaction {
  readonly steps: (() => void)[];
  readonly messages: Message[];
  weight: number;
}

/** One connection's open transactions. Unlike AMQP's, they have names, overlap, and mix with other frames. */
export class Transactions {
  private readonly open = new Map<string, Transaction>();
  private readonly limit: number;
  private held = 0;

  constructor(private readonly memory: Memory) {
    // Below the memory alarm, which would block the connection before its COMMIT was read.
    this.limit = Math.min(MAX_HELD, Math.floor(memory.limit / 2));
  }

  begin(frame: Frame): void {
    const id = idIn(frame);
    const existing = this.open.get(id);
    if (existing?.steps.length) throw new StompError('Bad transaction', `Transaction "${id}" is already open\n`);
    if (existing) return;
    const transaction = { steps: [], messages: [], weight: 0 };
    this.charge(transaction, id.length);
    this.open.set(detached(id), transaction);
  }

  /** Keeps `step`, and the message that it will publish, for the COMMIT of the frame's transaction. */
  add(frame: Frame, step: () => void, message?: Message): void {
    const transaction = this.get(idIn(frame));
    this.charge(transaction, message?.contentSize ?? 0);
    transaction.steps.push(step);
    if (!message) return;
    transaction.messages.push(message);
    this.memory.hold(message, this);
  }

  commit(frame: Frame): void {
    for (const step of this.end(idIn(frame)).steps) step();
  }

  abort(frame: Frame): void {
    this.end(idIn(frame));
  }

  abortAll(): void {
    for (const id of this.open.keys()) this.end(id);
  }

  private end(id: string): Transaction {
    const transaction = this.get(id);
    this.open.delete(id);
    this.held -= transaction.weight;
    for (const message of transaction.messages) this.memory.release(message);
    return transaction;
  }

  private get(id: string): Transaction {
    const transaction = this.open.get(id);
    if (!transaction) throw new StompError('Bad transaction', `Invalid transaction identifier: "${id}"\n`);
    return transaction;
  }

  private charge(transaction: Transaction, size: number): void {
    transaction.weight += size + OVERHEAD;
    this.held += size + OVERHEAD;
    if (this.held > this.limit)
      throw new FatalStompError('Transaction too large', `Open transactions may hold at most ${this.limit} bytes.\n`);
  }
}

function idIn({ command, headers }: Frame): string {
  const id = headers.get('transaction');
  if (id === undefined)
    throw new StompError('Missing transaction', `"${command}" must include a 'transaction' header\n`);
  return id;
}
