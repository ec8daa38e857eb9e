import { type ExecutionContext, ForbiddenException, type Type } from '@nestjs/common';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { Acknowledgment, Message, type UnboundHandler } from '#boot';
import { isPromise } from '#client';
import type { Enhancers, Method } from './enhancers.js';
import { filterFailure } from './filtering.js';
import { Interception } from './interception.js';
import { isRefusal } from './refusals.js';
import { resultOf } from './result.js';

const CONTEXT_TYPE = 'rpc';

export interface CallSite {
  readonly handler: UnboundHandler;
  readonly type: Type;
  readonly method: Method;
  /** Rolls back what the calling code has sent and written in its transaction, and resolves to whether it has one. */
  undo(): Promise<boolean>;
}

/** One call of a handler, in Nest's order: guards, interceptors, pipes, the method, and filters for what fails. */
export class EnhancedCall {
  private readonly context: ExecutionContext;
  private refusal: { readonly by: object; readonly error: unknown } | undefined;

  constructor(
    private readonly site: CallSite,
    private readonly enhancers: Enhancers,
    private readonly instance: object,
    private readonly values: unknown[],
    /** The payload and the message. */
    args: unknown[],
  ) {
    const context = new ExecutionContextHost(args, site.type, site.method);
    context.setType(CONTEXT_TYPE);
    this.context = context;
  }

  /** It returns a promise only if something has to be waited for. */
  run(): unknown {
    try {
      const result = this.fromGuard(0);
      return isPromise(result) ? result.then(undefined, (error: unknown) => this.filter(error)) : result;
    } catch (error) {
      return this.filter(error);
    }
  }

  private fromGuard(index: number): unknown {
    const { guards, interceptors } = this.enhancers;
    const guard = guards[index];
    if (!guard) return interceptors.global.length + interceptors.own.length > 0 ? this.intercept() : this.callHandler();
    const fail = (error: unknown): never => {
      throw this.noted(guard, error);
    };
    const goOn = (isAllowed: unknown): unknown =>
      isAllowed ? this.fromGuard(index + 1) : fail(new ForbiddenException('Forbidden resource'));
    let answer: unknown;
    try {
      answer = resultOf(guard.canActivate(this.context));
    } catch (error) {
      fail(error);
    }
    return isPromise(answer) ? answer.then(goOn, fail) : goOn(answer);
  }

  private callHandler(): unknown {
    const call = (): unknown => this.site.handler.callOn(this.instance, this.values, resultOf);
    return this.enhancers.parameters.length > 0 ? this.fillParameters().then(call) : call();
  }

  private async intercept(): Promise<unknown> {
    const { context, instance, isRequest, site } = this;
    const callHandler = (): unknown => this.callHandler();
    const interception = new Interception({ context, instance, isRequest, callHandler, undo: site.undo });
    const result = await interception.run(this.enhancers.interceptors);
    return interception.hasSucceeded ? result : this.inPlaceOfHandler(result);
  }

  private async filter(error: unknown): Promise<unknown> {
    const { context, isRequest, refusal, site } = this;
    const refuser = refusal?.error === error ? refusal?.by : undefined;
    const failed = { error, refuser, context, isRequest, undo: site.undo };
    return this.inPlaceOfHandler(await filterFailure(this.enhancers.filters(), failed));
  }

  /** Under manual acks, nobody else would settle the message. */
  private inPlaceOfHandler(result: unknown): unknown {
    this.values.find((value) => value instanceof Acknowledgment)?.ack();
    return result;
  }

  private get isRequest(): boolean {
    const message: unknown = this.context.getArgByIndex(1);
    return message instanceof Message && Boolean(message.properties.replyTo);
  }

  private async fillParameters(): Promise<void> {
    for (const { index, pipes, metadata, valueIn } of this.enhancers.parameters) {
      let value = await valueIn(this.context);
      for (const pipe of pipes) {
        try {
          value = await pipe.transform(value, metadata);
        } catch (error) {
          throw this.noted(pipe, error);
        }
      }
      this.values[index] = value;
    }
  }

  private noted(by: object, error: unknown): unknown {
    if (isRefusal(error)) this.refusal = { by, error };
    return error;
  }
}
