import type { Task } from '../turn.js';
import type { Channel } from './channel.js';

/** Numbers a channel's publishes and confirms them in order, a range at a time, once what they wrote is flushed. */
export class Confirms implements Task {
  deferred = false;
  private published = 0;
  private answered = 0;
  /** Of the publishes since the last batch: those to nack, and whether any wrote to disk. */
  private refused: number[] = [];
  private wrote = false;
  private batchesOnDisk = 0;

  constructor(private readonly channel: Channel) {}

  get unconfirmed(): number {
    return this.published - this.answered;
  }

  record(accepted: boolean, wrote: boolean): void {
    this.published++;
    if (!accepted) this.refused.push(this.published);
    if (wrote) this.wrote = true;
    this.channel.session.model.turn.defer(this);
  }

  run(): void {
    const { published, refused, wrote } = this;
    this.refused = [];
    this.wrote = false;
    if (!wrote && this.batchesOnDisk === 0) {
      this.answerBatch(published, refused);
      return;
    }
    this.batchesOnDisk++;
    this.channel.session.model.whenFlushed((error) => {
      this.batchesOnDisk--;
      if (error && wrote) this.answer(published, false);
      else this.answerBatch(published, refused);
    });
  }

  private answerBatch(last: number, refused: readonly number[]): void {
    for (const number of refused) {
      this.answer(number - 1, true);
      this.answer(number, false);
    }
    this.answer(last, true);
  }

  private answer(last: number, accepted: boolean): void {
    const count = last - this.answered;
    if (count === 0) return;
    const { counters, session, events } = this.channel;
    this.answered = last;
    if (accepted) {
      counters.confirm += count;
      session.vhost.counters.confirm += count;
    }
    events.confirmed?.(last, count > 1, accepted);
  }
}
