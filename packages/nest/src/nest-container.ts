import { Logger as NestLogger } from '@nestjs/common';
import { type Handler, type Logger, type LogLevel, type OuterContainer, type UnboundHandler } from '#boot';
import { type Class, ContextError, type Member, type Token } from '#context';
import { lineLogger } from '#conventions';
import { findBeans } from './beans.js';
import { bindHandler } from './handlers/bind.js';
import { nestParametersOf } from './handlers/parameters.js';
import { isSingleton, type NestParts, providersAndControllers, type Wrapper } from './nest-parts.js';
import { injectables } from './tokens.js';

/** A Nest application whose providers are all made, as Springhare sees it. */
export class NestContainer implements OuterContainer {
  readonly beans: [Token, unknown][];
  private readonly wrappersOfBeans = new Map<unknown, Wrapper>();
  private readonly singletons: readonly Wrapper[];

  constructor(private readonly nest: NestParts) {
    const wrappers = providersAndControllers(nest.modules);
    // Where a factory or an alias gives the same object again, the provider that made it knows its module.
    const isMaker = (wrapper: Wrapper): number => Number(!wrapper.isNotMetatype);
    const found = findBeans(wrappers.toSorted((a, b) => isMaker(b) - isMaker(a)));
    this.beans = found.map(({ token, wrapper }) => [token, wrapper.instance]);
    for (const { wrapper } of found.toReversed()) this.wrappersOfBeans.set(wrapper.instance, wrapper);
    this.singletons = wrappers.filter((wrapper) => isSingleton(wrapper) && !injectables.has(wrapper.token));
  }

  find(token: Token): unknown {
    const found = this.singletons.filter((wrapper) => wrapper.token === token);
    if (found.every(({ instance }) => instance === found[0]?.instance)) return found[0]?.instance;
    const modules = found.map(({ host }) => host.name).join(', ');
    throw new ContextError(
      'AMBIGUOUS_BEAN',
      `Several modules each have their own ${String(found[0]?.name)}: ${modules}. Inject it in a constructor, where Nest chooses.`,
    );
  }

  fills(type: Class, member: Member, parameter: number): boolean {
    return nestParametersOf(type, member).some(({ index, isPayload }) => index === parameter && !isPayload);
  }

  bind(handler: UnboundHandler, instance: object, undo: () => Promise<boolean>): Handler {
    return bindHandler(handler, { instance, wrapper: this.wrappersOfBeans.get(instance), nest: this.nest, undo });
  }

  logger(level: LogLevel = 'info'): Logger {
    const logger = new NestLogger('Springhare');
    return lineLogger(level, (kind, line, stack) => {
      if (stack) logger.error(line, stack.slice(1));
      else logger[kind === 'info' ? 'log' : kind](line);
    });
  }
}
