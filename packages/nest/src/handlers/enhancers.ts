import type { ArgumentsHost, CanActivate, NestInterceptor, PipeTransform, Type } from '@nestjs/common';
import type { ApplicationConfig, ContextId, NestContainer } from '@nestjs/core';
import { ExternalExceptionFilterContext } from '@nestjs/core/exceptions/external-exception-filter-context.js';
import { GuardsContextCreator } from '@nestjs/core/guards/guards-context-creator.js';
import { InterceptorsContextCreator } from '@nestjs/core/interceptors/interceptors-context-creator.js';
import { PipesContextCreator } from '@nestjs/core/pipes/pipes-context-creator.js';
import { InvalidListenerError, NEST_ENHANCERS } from '#boot';
import { ignore } from '#client';
import { type Class, isClass, type Member, siteOf, versionsOf } from '#context';
import { isSingleton, type NestParts, type Wrapper } from '../nest-parts.js';
import type { PipedParameter } from './parameters.js';

export type Method = (...values: unknown[]) => unknown;

export interface Filter {
  readonly exceptionMetatypes: readonly Type[];
  func(exception: unknown, host: ArgumentsHost): unknown;
}

/** A global one may have been written for HTTP alone, and so has less say in what becomes of a message. */
export interface ByReach<T> {
  readonly global: T[];
  readonly own: T[];
}

/** What runs around one call of a handler. */
export interface Enhancers {
  readonly guards: readonly CanActivate[];
  readonly interceptors: ByReach<NestInterceptor>;
  readonly parameters: readonly (Omit<PipedParameter, 'pipes'> & { readonly pipes: PipeTransform[] })[];
  /** Few calls need them. */
  filters(): ByReach<Filter>;
}

export interface HandlerSite {
  readonly type: Class;
  /** Absent for a saga's timeouts. */
  readonly member: Member | undefined;
  readonly parameters: readonly PipedParameter[];
  /** A tick or a timeout has none to check, so only what is on its own method applies. */
  readonly hasSender: boolean;
}

/** Finds the guards, interceptors, pipes and filters of one handler, with Nest's own rules. */
export class EnhancerFinder {
  readonly method: Method;
  /** Those that must be made for each message, and that Nest would not make with the listener. */
  readonly scoped: readonly Wrapper[];
  private readonly container: NestContainer;
  private readonly config: ApplicationConfig | undefined;
  /** Stands for the class whose decorators count. */
  private readonly subject: object;

  constructor(
    private readonly site: HandlerSite,
    private readonly wrapper: Wrapper | undefined,
    { modules, config }: NestParts,
  ) {
    const { type, member, hasSender } = site;
    this.method = member === undefined ? ignore : withInheritedDecorators(type, member);
    this.container = { getModules: () => modules } as NestContainer;
    this.config = hasSender ? config : undefined;
    this.subject = hasSender ? Object.create(type.prototype) : {};
    const known = wrapper?.getEnhancersMetadata() ?? [];
    this.scoped = [
      ...(hasSender ? scopedGlobalsOf(config) : []),
      ...this.namedClasses().filter((named) => !isSingleton(named) && !known.includes(named)),
    ];
  }

  /** Without a context, those that all messages share. */
  find(contextId?: ContextId): Enhancers {
    const { container, config, subject, method, wrapper } = this;
    const place = [wrapper?.host.token ?? '', contextId, wrapper?.id] as const;
    const pipeCreator = new PipesContextCreator(container, config);
    const pipes = pipeCreator.create(subject, method, ...place);
    const interceptorsWith = (globals?: ApplicationConfig): NestInterceptor[] =>
      new InterceptorsContextCreator(container, globals).create(subject, method, ...place);
    const filtersWith = (globals?: ApplicationConfig): Filter[] => {
      const creator = new ExternalExceptionFilterContext(container, globals);
      // This is what tells it the module.
      creator.create(subject, method as () => void, ...place);
      return creator.createContext(subject, method, NEST_ENHANCERS.UseFilters, contextId, wrapper?.id);
    };
    return {
      guards: new GuardsContextCreator(container, config).create(subject, method, ...place),
      interceptors: byReach(interceptorsWith(config), interceptorsWith()),
      parameters: this.site.parameters.map((parameter) => ({
        ...parameter,
        pipes: [...pipes, ...pipeCreator.createConcreteContext([...parameter.pipes], contextId, wrapper?.id)],
      })),
      filters: () => byReach(filtersWith(config), filtersWith()),
    };
  }

  /** Nest makes them only for a class that a module lists, and silently skips one that it has not made. */
  private namedClasses(): Wrapper[] {
    const { type, member, parameters } = this.site;
    const named = Object.values(NEST_ENHANCERS).flatMap((key): unknown[] =>
      [this.subject.constructor, this.method].flatMap((target) => Reflect.getMetadata(key, target) ?? []),
    );
    return [...named, ...parameters.flatMap(({ pipes }) => pipes)].filter(isClass).map((each) => {
      const made = this.wrapper?.host.injectables.get(each);
      if (made) return made as Wrapper;
      throw new InvalidListenerError(
        `${siteOf(type, member)} uses ${each.name}, which Nest has not made for it. List ${type.name} itself among a ` +
          `module's providers, and put the decorator on the outermost override or wrapper; or give an instance, as in new ${each.name}().`,
      );
    });
  }
}

/** Nest lists the global ones first. */
function byReach<T>(all: T[], own: T[]): ByReach<T> {
  return { global: all.slice(0, all.length - own.length), own };
}

function scopedGlobalsOf(config: ApplicationConfig): Wrapper[] {
  return [
    ...config.getGlobalRequestGuards(),
    ...config.getGlobalRequestInterceptors(),
    ...config.getGlobalRequestPipes(),
    ...config.getGlobalRequestFilters(),
  ] as Wrapper[];
}

/** An override or a wrapper is still the handler, and so keeps each kind of decorator that it does not have itself. */
function withInheritedDecorators(type: Class, member: Member): Method {
  const methods = versionsOf(type, member);
  if (methods.length === 1) return methods[0] as Method;
  const merged: Method = Object.defineProperty((): void => {}, 'name', { value: String(member) });
  for (const method of methods.reverse())
    for (const key of Reflect.getOwnMetadataKeys(method))
      Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, method), merged);
  return merged;
}
