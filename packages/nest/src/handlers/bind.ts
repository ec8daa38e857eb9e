import type { Type } from '@nestjs/common';
import type { ContextId } from '@nestjs/core';
import { type Handler, type HandlerParameter, InvalidListenerError, type UnboundHandler } from '#boot';
import { parametersOf } from '#client';
import { classOf } from '#context';
import { isSingleton, type NestParts, type Wrapper } from '../nest-parts.js';
import { type CallSite, EnhancedCall } from './call.js';
import { EnhancerFinder, type Enhancers } from './enhancers.js';
import { type PipedParameter, pipedParameters } from './parameters.js';
import { leavesConversionToPipe, withNeededPipes } from './pipes.js';
import { resultOf } from './result.js';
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
  const { scoped } = finder;
  if (!wrapper && scoped.length > 0)
    throw new InvalidListenerError(
      `${type.name} comes from a @Bean method, where global guards with a scope cannot run. Make it a provider.`,
    );
  const scope = wrapper && (!isSingleton(wrapper) || scoped.length > 0) && new MessageScope(wrapper, scoped, nest);
  const enhancersIn = (contextId?: ContextId): Enhancers => withNeededPipes(finder.find(contextId), handler);
  const shared = enhancersIn();
  if (!scope && isEmpty(shared))
    return { ...handler, invoke: (...values: unknown[]): unknown => callOn(instance, values, resultOf) };

  const own = parametersOf(handler);
  const parameters = withContextParameters(handler, piped);
  const payloadAt = parameters.findIndex(({ kind }) => kind === 'payload');
  const site: CallSite = { handler, type, method: finder.method, undo };
  const invoke = (...values: unknown[]): unknown => {
    const message = values.at(-1);
    const args = [payloadAt < 0 ? message : values[payloadAt], message];
    values.length = own.length;
    if (!scope) return new EnhancedCall(site, shared, instance, values, args).run();
    return scope
      .open(args[0], message)
      .then((made) => new EnhancedCall(site, enhancersIn(made.contextId), made.instance, values, args).run());
  };
  return { ...handler, parameters, takesPlain: leavesConversionToPipe(handler, shared, scoped), invoke };
}

function isEmpty({ guards, interceptors, parameters, filters }: Enhancers): boolean {
  return [guards, parameters, ...Object.values(interceptors), ...Object.values(filters())].flat().length === 0;
}

/** The execution context needs the payload and the message. Converting one that is wanted raw could only fail it. */
function withContextParameters(handler: UnboundHandler, piped: readonly PipedParameter[]): HandlerParameter[] {
  const own = parametersOf(handler);
  const staysRaw = handler.takesRaw && !piped.some(({ metadata }) => metadata.type === 'body');
  const lacksPayload = !staysRaw && !own.some(({ kind }) => kind === 'payload');
  return [...own, ...(lacksPayload ? [{ kind: 'payload' } as const] : []), { kind: 'message' }];
}
