import { type ExecutionContext, ForbiddenException, type Type } from '@nestjs/common';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { InterceptorsConsumer } from '@nestjs/core/interceptors/interceptors-consumer.js';
import { isObservable, lastValueFrom } from 'rxjs';
import { Message, type UnboundHandler } from '#boot';
import { isPromise } from '#client';
import type { Enhancers, Method } from './enhancers.js';
import { asRefusal, decidesFate, isRefusal } from './refusals.js';

const CONTEXT_TYPE = 'rpc';
const interceptorsConsumer = new InterceptorsConsumer();

export interface CallSite {
  readonly handler: UnboundHandler;
  readonly type: Type;
  readonly method: Method;
  /** Rolls back what the calling code has sent and written in its transaction, if it has one. */
  undo(): unknown;
}

/** An observable does its work only when it is subscribed to. Its last value is its result. */
export function resultOf(returned: unknown): unknown {
  if (isObservable(returned)) return lastValueFrom(returned, { defaultValue: undefined });
  return isPromise(returned) ? returned.then(resultOf) : returned;
}

/** One call of a handler, in Nest's order: guards, interceptors, pipes, the method, and filters for what fails. */
export class EnhancedCall {
  private readonly context: ExecutionContextHost;
  private refusal: { readonly by: object; readonly error: unknown } | undefined;

  constructor(
    private readonly site: CallSite,
    private readonly enhancers: Enhancers,
    private readonly instance: object,
    private readonly values: unknown[],
    /** The payload and the message. */
    args: unknown[],
  ) {
    this.context = new ExecutionContextHost(args, site.type, site.method);
    this.context.setType(CONTEXT_TYPE);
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
    const guard = this.enhancers.guards[index];
    if (!guard) return this.enhancers.interceptors.length > 0 ? resultOf(this.intercept()) : this.callHandler();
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
    const call = (): unknown => resultOf(this.site.handler.callOn(this.instance, this.values));
    return this.enhancers.parameters.length > 0 ? this.fillParameters().then(call) : call();
  }

  /** An interceptor may forgive a failure or try again, but what the failed call has sent must not go out. */
  private intercept(): Promise<unknown> {
    const { site, instance, context } = this;
    const call = async (): Promise<unknown> => {
      try {
        return await this.callHandler();
      } catch (error) {
        await site.undo();
        throw error;
      }
    };
    return interceptorsConsumer.intercept(
      this.enhancers.interceptors,
      context.getArgs(),
      instance,
      site.method,
      call,
      CONTEXT_TYPE,
    );
  }

  private async fillParameters(): Promise<void> {
    for (const { index, pipes, metadata, valueIn } of this.enhancers.parameters) {
      let value = await valueIn(this.context as ExecutionContext);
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

  /** A message counts as handled only if a filter gives a result, so that one which merely logs loses nothing. */
  private async filter(error: unknown): Promise<unknown> {
    const { refusal, context } = this;
    const refuser = refusal?.error === error ? refusal?.by : undefined;
    const failure = (final: unknown): unknown => (refuser ? asRefusal(refuser, final) : final);
    const filter = this.enhancers.filters.find(
      ({ exceptionMetatypes: types }) => types.length === 0 || types.some((type) => error instanceof type),
    );
    // A filter for everything was not written with those in mind.
    if (!filter || (decidesFate(error) && filter.exceptionMetatypes.length === 0)) throw failure(error);
    await this.site.undo();
    let result: unknown;
    try {
      result = await resultOf(filter.func(error, context));
    } catch (thrown) {
      // One that was written for HTTP alone stumbles over the missing response, which would hide the cause.
      throw failure(filter.isGlobal && thrown instanceof TypeError ? error : thrown);
    }
    const message: unknown = context.getArgByIndex(1);
    const isRequest = message instanceof Message && Boolean(message.properties.replyTo);
    const isHandled =
      result !== undefined && !(result instanceof Error) && (isRequest || !(filter.isGlobal || refuser));
    if (isHandled) return result;
    throw failure(result instanceof Error ? result : error);
  }
}
