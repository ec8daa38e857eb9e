import { Annotation, type Member } from '#context';
import type { Timing } from '#database';
import type { RabbitListenerOptions } from '../listeners/decorators.js';
import type { ListenerLookup } from '../listeners/lookup.js';

export const LISTENER_OPTIONS = [
  'id',
  'connection',
  'autoStartup',
  'retry',
  'timeout',
  'errorHandler',
  'recoverer',
  'stages',
] as const;

export interface ScheduledOptions extends Timing, Pick<RabbitListenerOptions, (typeof LISTENER_OPTIONS)[number]> {
  /** Names its queue and its row. Default: `Class.method`, after `spring.application.name` if that is set. */
  name?: string;
  /** False runs it outside a transaction, so that a crash during a tick may repeat what it has done. Default: true. */
  inbox?: boolean;
}

/** What makes a listener a job. */
export interface ScheduledJob {
  readonly name: string;
  readonly timing: Timing;
}

export const scheduledMethods = new Annotation<ScheduledOptions>(['method']);
export const SCHEDULED_OPTIONS = ['cron', 'zone', 'fixedRate', 'name', 'inbox', ...LISTENER_OPTIONS];

/**
 * Calls the method once for each tick, on one of the application's instances, with the tick's time as a `Date`.
 * @example @Scheduled({ cron: '0 0 2 * * *', zone: 'Europe/Berlin' })
 */
export function Scheduled(options: ScheduledOptions): MethodDecorator {
  return scheduledMethods.decorator('Scheduled', options);
}

/** A job is a listener on a queue of its own. Its one active consumer keeps two ticks from running at once. */
export function asListener(
  { cron, zone, fixedRate, name: given, inbox = true, ...options }: ScheduledOptions,
  method: { readonly type: { name: string }; readonly member: Member; readonly count: number },
  lookup: ListenerLookup,
): { options: RabbitListenerOptions; job: ScheduledJob } {
  const own = `${method.type.name}.${String(method.member)}${method.count > 1 ? `.${method.count}` : ''}`;
  const name = given ?? [lookup.setting?.('spring.application.name'), own].filter(Boolean).join('.');
  const queuesToDeclare = { name: `scheduled.${name}`, singleActiveConsumer: true };
  return {
    options: { ...options, queuesToDeclare, inbox, concurrency: 1, ackMode: 'auto', breaker: false },
    job: { name, timing: { cron, zone, fixedRate } },
  };
}
