import { inspect } from 'node:util';
import { AmqpError, invalidOption } from '#client';

/** One running saga, as its handlers see it. What they change is stored when they return. */
export class SagaInstance<State extends object = Record<string, unknown>> {
  /** By name: the delay of a timeout to start, or `undefined` to cancel it. Not part of the public API. */
  readonly timeoutChanges = new Map<string, number | undefined>();
  private hasEnded: boolean;
  private isSealed = false;

  constructor(
    /** What its messages have in common, as text. */
    readonly key: string,
    public state: State,
    isCompleted: boolean,
    private readonly timeouts: readonly string[],
  ) {
    this.hasEnded = isCompleted;
  }

  get isCompleted(): boolean {
    return this.hasEnded;
  }

  /** Has the `@SagaTimeout` method of this name called in `delay` milliseconds. Starting it again replaces it. */
  startTimeout(method: string, delay: number): void {
    if (typeof delay !== 'number' || !Number.isFinite(delay))
      throw invalidOption(`startTimeout takes a number of milliseconds, not ${inspect(delay)}.`);
    this.timeoutChanges.set(this.known(method), delay);
  }

  cancelTimeout(method: string): void {
    this.timeoutChanges.set(this.known(method), undefined);
  }

  /** Ends the saga and its timeouts. */
  complete(): void {
    this.refuseIfSealed();
    this.hasEnded = true;
  }

  /** For when its handler has returned. Not part of the public API. */
  seal(): void {
    this.isSealed = true;
  }

  private refuseIfSealed(): void {
    if (this.isSealed)
      throw new AmqpError('TRANSACTION_ENDED', "The saga's handler has returned already. Is an await missing?");
  }

  private known(method: string): string {
    this.refuseIfSealed();
    if (this.timeouts.includes(method)) return method;
    throw invalidOption(
      `The saga has no @SagaTimeout method ${inspect(method)}. It has: ${this.timeouts.join(', ') || 'none'}.`,
    );
  }
}
