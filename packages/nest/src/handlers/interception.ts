import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { InterceptorsConsumer } from '@nestjs/core/interceptors/interceptors-consumer.js';
import { finalize } from 'rxjs';
import { ignore } from '#client';
import type { ByReach, Method } from './enhancers.js';
import { resultOf } from './result.js';

const consumer = new InterceptorsConsumer();

export interface InterceptedCall {
  readonly context: ExecutionContext;
  readonly instance: object;
  readonly isRequest: boolean;
  callHandler(): unknown;
  undo(): Promise<boolean>;
}

/**
 * An interceptor may forgive a failure, call the handler again or stop waiting for it. Only a call that it has seen
 * succeed, and has not repeated, keeps what it has sent and written.
 */
export class Interception {
  /** Whether the result is that of a call of the handler. */
  hasSucceeded = false;
  private last: Promise<unknown> | undefined;
  private isOver = false;
  private running = 0;
  /** An interceptor has stopped waiting for the last call. */
  private isAbandoned = false;

  constructor(private readonly call: InterceptedCall) {}

  async run({ global, own }: ByReach<NestInterceptor>): Promise<unknown> {
    let withinGlobal: { readonly error: unknown } | undefined;
    const inner = async (): Promise<unknown> => {
      withinGlobal = { error: new Error('A global interceptor stopped waiting for the handler') };
      try {
        const result = await this.through(own, () => this.callInTurn());
        withinGlobal = undefined;
        return result;
      } catch (error) {
        withinGlobal = { error };
        throw error;
      }
    };
    try {
      const result = await this.through(global, inner);
      // A global one that turns failures into bodies would otherwise have every failed message acknowledged.
      if (withinGlobal && !this.call.isRequest) throw withinGlobal.error;
      // What the interceptor has sent in the handler's place cannot be told from what the handler went on to send.
      if (this.isAbandoned && (await this.end()))
        throw new Error('An interceptor stopped waiting for the handler, so its transaction was rolled back');
      return result;
    } finally {
      if (!this.isOver && this.last && !this.hasSucceeded) await this.end();
      this.isOver = true;
    }
  }

  private end(): Promise<boolean> {
    this.isOver = true;
    return this.undoAfter(this.last);
  }

  private async through(interceptors: NestInterceptor[], next: () => Promise<unknown>): Promise<unknown> {
    const { context, instance } = this.call;
    const method = context.getHandler() as Method;
    const watched = interceptors.map((interceptor) => this.watch(interceptor));
    return resultOf(consumer.intercept(watched, context.getArgs(), instance, method, next, context.getType()));
  }

  private watch(interceptor: NestInterceptor): NestInterceptor {
    const noticeLeaving = finalize(() => {
      if (this.running > 0) this.isAbandoned = true;
    });
    return {
      intercept: (context: ExecutionContext, next: CallHandler) =>
        interceptor.intercept(context, { handle: () => next.handle().pipe(noticeLeaving) }),
    };
  }

  private callInTurn(): Promise<unknown> {
    const { last: before } = this;
    this.hasSucceeded = this.isAbandoned = false;
    this.running++;
    const call = async (): Promise<unknown> => {
      if (before) await this.undoAfter(before);
      if (this.isOver) return undefined;
      const result = await (async (): Promise<unknown> => this.call.callHandler())().catch(async (error: unknown) => {
        // An interceptor may send something about the failure, which must not go with what is undone.
        await this.call.undo();
        if (this.last === current) this.last = undefined;
        throw error;
      });
      this.hasSucceeded = this.last === current && !this.isOver && !this.isAbandoned;
      return result;
    };
    const current = call().finally(() => this.running--);
    this.last = current;
    return current;
  }

  /** Nothing can end a running handler, and what it goes on to send must not leave its transaction. */
  private async undoAfter(call: Promise<unknown> | undefined): Promise<boolean> {
    await call?.catch(ignore);
    return this.call.undo();
  }
}
