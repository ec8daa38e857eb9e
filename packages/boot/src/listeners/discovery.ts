import { LISTENER_SCHEMA, optionKinds, refuseUnknownKeys } from '#client';
import {
  type Class,
  checkDecoratorPlaces,
  lineage,
  type Member,
  type PropertyLookup,
  resolvePlaceholders,
  siteOf,
  splitList,
} from '#context';
import { type SagaSpec, sagaSpecOf } from '../database/saga.js';
import {
  asListener,
  SCHEDULED_OPTIONS,
  type ScheduledJob,
  type ScheduledOptions,
  scheduledMethods,
} from '../database/scheduled.js';
import { InvalidListenerError } from '../errors.js';
import { connectionNames, handlers, listeners, type RabbitListenerOptions } from './decorators.js';
import { describeHandler, type HandlerMethod } from './handlers.js';
import type { ListenerLookup } from './lookup.js';
import { refuseNestDecorators } from './nest-decorators.js';

/** One `@RabbitListener`, with its placeholders resolved. */
export interface ListenerSpec {
  /** `Class` or `Class.method()`. */
  readonly site: string;
  readonly defaultId: string;
  readonly options: RabbitListenerOptions;
  readonly methods: readonly HandlerMethod[];
  readonly saga?: SagaSpec;
  readonly job?: ScheduledJob;
}

const OPTION_NAMES = ['queues', 'queuesToDeclare', 'bindings', 'id', 'connection', ...Object.keys(LISTENER_SCHEMA)];

/** The listeners of a class, inherited ones included. */
export function discoverListeners(type: Class, lookup: ListenerLookup): ListenerSpec[] {
  const setting: PropertyLookup = (key) => lookup.setting?.(key);
  checkDecoratorPlaces(type);
  const onMethods = listeners.members(type);
  const onClass = lineage(type)
    .map((owner) => listeners.own(owner).filter((use) => use.member === undefined))
    .find((uses) => uses.length > 0);
  const listening = new Set(onMethods.map((use) => use.member));
  const shared = handlers.members(type).flatMap((use) => (listening.has(use.member) ? [] : [use.member]));
  if (onClass && shared.length === 0)
    throw new InvalidListenerError(
      `${type.name} has @RabbitListener and no handler. Add @RabbitHandler() to a method, or move @RabbitListener onto one.`,
    );
  if (!onClass && shared.length > 0)
    throw new InvalidListenerError(
      `${siteOf(type, shared[0])} has @RabbitHandler and would never be called. Add @RabbitListener to ${type.name}.`,
    );
  const sagaOfClass = sagaSpecOf(type, shared);
  const specs = [...(onClass ?? []), ...onMethods].map(({ member, value }): ListenerSpec => {
    const saga = member === undefined ? sagaOfClass : undefined;
    const site = siteOf(type, member);
    if (!isPlain(value))
      throw new InvalidListenerError(`${site}: @RabbitListener takes options, as in { queues: ['orders'] }.`);
    const options = resolveAll(value, setting, site) as RabbitListenerOptions;
    refuseUnknownKeys(options, OPTION_NAMES, `${site}: `);
    options.connection ??= connectionOf(type, member);
    const isBatch = optionKinds.flag.read(options.batch ?? false) !== false;
    const members = member === undefined ? [...new Set(shared)] : [member];
    const methods = members.map((each) => {
      const method = describeHandler(type, each, { isBatch, isSaga: saga !== undefined, outer: lookup.outer });
      const resolve = (text?: string): string | undefined =>
        text && String(resolvePlaceholders(text, setting, siteOf(type, each)));
      return { ...method, routingKey: resolve(method.routingKey), sendTo: resolve(method.sendTo) };
    });
    if (methods.some(({ hasPattern }) => hasPattern)) options.envelope ??= 'nest';
    return { site, defaultId: site.replace('()', ''), options, methods, saga };
  });
  specs.push(...discoverJobs(type, lookup));
  const called = specs.flatMap(({ methods, saga }) => [
    ...methods.map(({ member }) => member),
    ...(saga?.timeouts ?? []),
  ]);
  if (called.length > 0 && !lookup.outer) refuseNestDecorators(type, called);
  return specs;
}

function discoverJobs(type: Class, lookup: ListenerLookup): ListenerSpec[] {
  const uses = scheduledMethods.members(type);
  return uses.map(({ member, value }, index): ListenerSpec => {
    const site = siteOf(type, member);
    if (!isPlain(value))
      throw new InvalidListenerError(`${site}: @Scheduled takes options, as in { cron: '0 0 2 * * *' }.`);
    const given = resolveAll(value, (key) => lookup.setting?.(key), site) as ScheduledOptions;
    refuseUnknownKeys(given, SCHEDULED_OPTIONS, `${site}: `);
    given.connection ??= connectionOf(type, member);
    const count = uses.slice(0, index + 1).filter((use) => use.member === member).length;
    const defaultId = site.replace('()', '');
    const method: HandlerMethod = { member, name: defaultId, type: Date, bind: false, pickers: new Map() };
    return { site, defaultId, methods: [method], ...asListener(given, { type, member, count }, lookup) };
  });
}

/** The name that `@OnConnection` gives to a method or else to its class. */
export function connectionOf(type: Class, member?: Member): string | undefined {
  const names = [member, undefined].flatMap((place) => lineage(type).map((owner) => connectionNames.at(owner, place)));
  return names.find((name) => name !== undefined);
}

const LISTS = new Set(['queues', 'queuesToDeclare', 'key', 'routingKey']);

function resolveAll(value: unknown, lookup: PropertyLookup, site: string, key = ''): unknown {
  if (typeof value === 'string') {
    const resolved = resolvePlaceholders(value, lookup, site);
    // One setting may name several queues; a comma that the code itself spells out is part of a name.
    const isList = LISTS.has(key) && typeof resolved === 'string' && resolved !== value && resolved.includes(',');
    return isList ? splitList(resolved) : resolved;
  }
  if (Array.isArray(value)) {
    const items = value.map((item) => resolveAll(item, lookup, site, key));
    return LISTS.has(key) ? items.flat() : items;
  }
  if (!isPlain(value) || ['errorHandler', 'recoverer', 'stages'].includes(key)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, resolveAll(each, lookup, site, name)]));
}

function isPlain(value: unknown): value is object {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
