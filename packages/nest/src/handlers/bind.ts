import type { Type } from '@nestjs/common';
import { type Handler, type HandlerParameter, InvalidListenerError, type UnboundHandler } from '#boot';
import { parametersOf } from '#client';
import { classOf, type Member, siteOf } from '#context';
import { isSingleton, type NestParts, type Wrapper } from '../nest-parts.js';
import { type CallSite, EnhancedCall, resultOf } from './call.js';
import { EnhancerFinder, type Enhancers } from './enhancers.js';
import { nestParametersOf, type PipedParameter, payloadParameter } from './parameters.js';
import { MessageScope } from './scope.js';

export interface Binding extends Pick<CallSite, 'undo'> {
  readonly instance: object;
  /** Absent for the result of a `@Bean` method. */
  readonly wrapper: Wrapper | undefined;
  readonly nest: NestParts;
}

/** Has a handler run as Nest runs those of its controllers. One that uses nothing of Nest's pays for nothing. */
export function bindHandler(handler: UnboundHandler, { instance, wrapper, nest, undo }: Binding): Handler {
  const type = classOf(instance) as Type;
  const { member, callOn } = handler;
  const piped = member === undefined ? [] : pipedParameters(handler, type, member);
  const hasSender = handler.kind !== 'tick' && member !== undefined;
  const finder = new EnhancerFinder({ type, member, parameters: piped, hasSender }, wrapper, nest);
  const { scopedGlobals } = finder;
  if (!wrapper && scopedGlobals.length > 0)
    throw new InvalidListenerError(
      `${type.name} comes from a @Bean method, where global guards with a scope cannot run. Make it a provider.`,
    );
  const scope =
    wrapper && (!isSingleton(wrapper) || scopedGlobals.length > 0) && new MessageScope(wrapper, scopedGlobals, nest);
  const shared = scope ? undefined : needed(finder.find());
  if (shared && Object.values(shared).every((list) => list.length === 0))
    return { ...handler, invoke: (...values: unknown[]): unknown => resultOf(callOn(instance, values)) };

  const own = parametersOf(handler);
  // Converting a message for a handler that wants it raw could only fail it.
  const wantsPayload = piped.length > 0 && !own.some(({ kind }) => kind === 'payload');
  const parameters: HandlerParameter[] = [
    ...own,
    ...(wantsPayload ? [{ kind: 'payload' } as const] : []),
    { kind: 'message' },
  ];
  const payloadAt = parameters.findIndex(({ kind }) => kind === 'payload');
  const site: CallSite = { handler, type, method: finder.method, undo };
  const invoke = (...values: unknown[]): unknown => {
    const args = [values.at(payloadAt), values.at(-1)];
    values.length = own.length;
    if (!scope) return new EnhancedCall(site, shared as Enhancers, instance, values, args).run();
    return scope
      .open(args[0], args[1])
      .then((made) => new EnhancedCall(site, needed(finder.find(made.contextId)), made.instance, values, args).run());
  };
  return { ...handler, parameters, invoke };
}

function pipedParameters(handler: UnboundHandler, type: Type, member: Member): PipedParameter[] {
  const decorated = nestParametersOf(type, member);
  const stray = handler.kind !== 'message' && decorated.find(({ isPayload, index }) => !isPayload || index > 0);
  if (stray)
    throw new InvalidListenerError(
      `${siteOf(type, member, stray.index)} has a decorator of Nest's, and the parameters of a ${handler.kind} are fixed.`,
    );
  const index = parametersOf(handler).findIndex(({ kind }) => kind === 'payload');
  if (index < 0 || decorated.some((parameter) => parameter.index === index)) return decorated;
  const declared: unknown = Reflect.getMetadata('design:paramtypes', type.prototype, member)?.[index];
  return [payloadParameter(index, declared ?? (Array.isArray(handler.type) ? Array : handler.type)), ...decorated];
}

function needed(enhancers: Enhancers): Enhancers {
  return {
    ...enhancers,
    parameters: enhancers.parameters.filter(({ isPayload, pipes }) => !isPayload || pipes.length > 0),
  };
}
