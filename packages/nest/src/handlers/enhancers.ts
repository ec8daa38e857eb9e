import type { ArgumentsHost, CanActivate, NestInterceptor, PipeTransform, Type } from '@nestjs/common';
import type { ApplicationConfig, ContextId, NestContainer } from '@nestjs/core';
import { ExternalExceptionFilterContext } from '@nestjs/core/exceptions/external-exception-filter-context.js';
import { GuardsContextCreator } from '@nestjs/core/guards/guards-context-creator.js';
import { InterceptorsContextCreator } from '@nestjs/core/interceptors/interceptors-context-creator.js';
import { PipesContextCreator } from '@nestjs/core/pipes/pipes-context-creator.js';
import { InvalidListenerError, NEST_ENHANCERS, nestEnhancerOn } from '#boot';
import { ignore } from '#client';
import { type Class, lineage, type Member, siteOf } from '#context';
import type { NestParts, Wrapper } from '../nest-parts.js';
import type { PipedParameter } from './parameters.js';

export type Method = (...values: unknown[]) => unknown;

export interface Filter {
  readonly exceptionMetatypes: readonly Type[];
  readonly isGlobal: boolean;
  func(exception: unknown, host: ArgumentsHost): unknown;
}

/** What runs around one call of a handler. */
export interface Enhancers {
  readonly guards: readonly CanActivate[];
  readonly interceptors: NestInterceptor[];
  readonly parameters: readonly (Omit<PipedParameter, 'pipes'> & { readonly pipes: PipeTransform[] })[];
  /** The most specific first. */
  readonly filters: readonly Filter[];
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
  /** An override without decorators is still the handler, and so keeps its guards. */
  readonly method: Method;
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
    const methods: Method[] =
      member === undefined ? [] : lineage(type).flatMap(({ prototype }) => prototype[member] ?? []);
    this.method = methods.find((method) => Reflect.getOwnMetadataKeys(method).length > 0) ?? methods[0] ?? ignore;
    this.container = { getModules: () => modules } as NestContainer;
    this.config = hasSender ? config : undefined;
    this.subject = hasSender ? Object.create(type.prototype) : {};
    this.refuseUnknown();
  }

  /** The global ones that have a scope. Nest makes them for its controllers alone. */
  get scopedGlobals(): Wrapper[] {
    const { config } = this;
    if (!config) return [];
    return [
      ...config.getGlobalRequestGuards(),
      ...config.getGlobalRequestInterceptors(),
      ...config.getGlobalRequestPipes(),
      ...config.getGlobalRequestFilters(),
    ] as Wrapper[];
  }

  /** Without a context, those that all messages share. */
  find(contextId?: ContextId): Enhancers {
    const { container, config, subject, method, wrapper } = this;
    const place = [wrapper?.host.token ?? '', contextId, wrapper?.id] as const;
    const pipeCreator = new PipesContextCreator(container, config);
    const pipes = pipeCreator.create(subject, method, ...place);
    const filtersWith = (globals?: ApplicationConfig): Filter[] => {
      const creator = new ExternalExceptionFilterContext(container, globals);
      // This is what tells it the module.
      creator.create(subject, method as () => void, ...place);
      return creator.createContext(subject, method, NEST_ENHANCERS.UseFilters, contextId, wrapper?.id);
    };
    const own = filtersWith().length;
    return {
      guards: new GuardsContextCreator(container, config).create(subject, method, ...place),
      interceptors: new InterceptorsContextCreator(container, config).create(subject, method, ...place),
      parameters: this.site.parameters.map((parameter) => ({
        ...parameter,
        pipes: [...pipes, ...pipeCreator.createConcreteContext([...parameter.pipes], contextId, wrapper?.id)],
      })),
      filters: filtersWith(config)
        .reverse()
        .map((filter, index) => ({ ...filter, isGlobal: index >= own })),
    };
  }

  /** Nest makes them only for a class that a module lists, and silently skips one that it has not made. */
  private refuseUnknown(): void {
    const { type, member, parameters } = this.site;
    const named = Object.values(NEST_ENHANCERS).flatMap((key): unknown[] =>
      [this.subject.constructor, this.method].flatMap((target) => Reflect.getMetadata(key, target) ?? []),
    );
    const unknown = [...named, ...parameters.flatMap(({ pipes }) => pipes)].find(
      (each) => typeof each === 'function' && !this.wrapper?.host.injectables.has(each),
    ) as Class | undefined;
    if (!unknown) return;
    throw new InvalidListenerError(
      `${siteOf(type, member)} uses ${unknown.name}, which Nest has not made for it. List ${type.name} itself among a ` +
        `module's providers and put ${nestEnhancerOn(this.method) ?? 'the decorator'} on its own method, or give an instance, as in new ${unknown.name}().`,
    );
  }
}
