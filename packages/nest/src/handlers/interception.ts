import type { ExecutionContext, NestInterceptor } from '@nestjs/common';
import { InterceptorsConsumer } from '@nestjs/core/interceptors/interceptors-consumer.js';
import { ignore } from '#client';
import type { ByReach, Method } from './enhancers.js';
import { resultOf } from './result.js';

const consumer = new InterceptorsConsumer();

export interface InterceptedCall {
  readonly context: ExecutionContext;
  readonly instance: object;
  readonly isRequest: boolean;
  callHandler(): unknown;
  undo(): unknown;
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
      return result;
    } finally {
      this.isOver = true;
      if (this.last && !this.hasSucceeded) await this.undoAfter(this.last);
    }
  }

  private async through(interceptors: NestInterceptor[], next: () => Promise<unknown>): Promise<unknown> {
    const { context, instance } = this.call;
    const method = context.getHandler() as Method;
    return resultOf(consumer.intercept(interceptors, context.getArgs(), instance, method, next, context.getType()));
  }

  private callInTurn(): Promise<unknown> {
    const { last: before } = this;
    this.hasSucceeded = false;
    const call = async (): Promise<unknown> => {
      if (before) await this.undoAfter(before);
      if (this.isOver) return undefined;
      const result = await (async (): Promise<unknown> => this.call.callHandler())().catch(async (error: unknown) => {
        // An interceptor may send something about the failure, which must not go with what is undone.
        await this.call.undo();
        if (this.last === current) this.last = undefined;
        throw error;
      });
      this.hasSucceeded = this.last === current && !this.isOver;
      return result;
    };
    const current = call();
    this.last = current;
    return current;
  }

  /** Nothing can end a running handler, and what it goes on to send must not leave its transaction. */
  private async undoAfter(call: Promise<unknown>): Promise<void> {
    await call.catch(ignore);
    await this.call.undo();
  }
}
