import type { BrokerModel } from '../model/model.js';
import type { Task } from '../model/turn.js';
import { headerLine, OutgoingFrame } from './frame.js';
import type { Output } from './output.js';

/**
 * Sends receipts in order, each once everything that its connection did before it is on disk. So the receipt of a
 * COMMIT or a DISCONNECT vouches for the messages before it, as the specification promises.
 */
export class Receipts implements Task {
  deferred = false;
  /** Whether the connection has written to disk since it last asked for a flush. */
  wrote = false;
  private batch: (() => void)[] = [];
  private batchesOnDisk = 0;
  private failed = false;

  constructor(
    private readonly model: BrokerModel,
    private readonly output: Output,
    private readonly onFlushError: (error: Error) => void,
  ) {}

  send(id: string): void {
    const frame = new OutgoingFrame('RECEIPT', headerLine('receipt-id', id));
    if (!this.wrote && !this.pending) this.output.reply(frame);
    else this.enqueue(() => this.failed || this.output.reply(frame));
  }

  /** Runs `action` once the receipts so far have gone out, or never will. */
  afterwards(action: () => void): void {
    if (this.pending) this.enqueue(action);
    else action();
  }

  run(): void {
    const { batch } = this;
    this.batch = [];
    this.wrote = false;
    this.batchesOnDisk++;
    this.model.whenFlushed((error) => {
      if (error) {
        this.failed = true;
        this.onFlushError(error);
      }
      this.batchesOnDisk--;
      for (const action of batch) action();
    });
  }

  private get pending(): boolean {
    return this.batch.length > 0 || this.batchesOnDisk > 0;
  }

  private enqueue(action: () => void): void {
    this.batch.push(action);
    this.model.turn.defer(this);
  }
}
