import type { IncomingMessage, ServerResponse } from 'node:http';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { groupIdOf, type ParkedFailure, type ParkedGroup, stringifyExactJson } from '#conventions';
import type { Body } from '../http/body.js';
import { ApiError, badRequest } from '../http/errors.js';
import { wholeNumberIn } from '../routes/message-body.js';

// What the parked endpoints take and give, whichever broker holds the messages.

const MOST_GROUPS = 100;
const MOST_REASONS = 20;
const REPORT_EVERY = 250;

export type Action = 'replay' | 'discard';

export interface Selection {
  readonly ids: string[] | undefined;
  readonly group: string | undefined;
  readonly mark: string | undefined;
  readonly limit: number;
  readonly rate: number;
}

export function readSelection(body: Body): Selection {
  const { ids, group, all, mark, limit, rate = Infinity } = body;
  if (!Array.isArray(ids) && typeof group !== 'string' && all !== true)
    throw badRequest('Give "ids" as a list, a "group", or "all": true.');
  if (!(Number(rate) > 0)) throw badRequest('rate must be a number of messages a second above 0');
  return {
    ids: Array.isArray(ids) ? ids.map(String) : undefined,
    group: typeof group === 'string' ? group : undefined,
    mark: mark === undefined ? undefined : String(mark),
    limit: Math.min(
      Array.isArray(ids) ? ids.length : Infinity,
      limit === undefined ? Infinity : wholeNumberIn(body, 'limit'),
    ),
    rate: Number(rate),
  };
}

export function failureJson(failure: ParkedFailure): object {
  return {
    group: groupIdOf(failure),
    error: failure.error ?? null,
    stacktrace: failure.stack ?? null,
    undelivered: failure.undelivered,
    parked_at: failure.parkedAt?.getTime() ?? null,
    original_queue: failure.queue ?? null,
    original_exchange: failure.exchange,
    original_routing_key: failure.routingKey,
  };
}

export function groupsJson(groups: readonly ParkedGroup[]): object {
  return {
    total: groups.reduce((sum, { count }) => sum + count, 0),
    total_groups: groups.length,
    groups: groups.slice(0, MOST_GROUPS).map(({ id, queue, error, count, firstAt, lastAt }) => ({
      ...{ id, error, count, original_queue: queue ?? null },
      ...{ first_at: firstAt?.getTime() ?? null, last_at: lastAt?.getTime() ?? null },
    })),
  };
}

/** How a replay or a discard is going. */
export class Tally {
  done = 0;
  failed = 0;
  private readonly reasons = new Set<string>();

  constructor(private readonly action: Action) {}

  fail(reason: string): void {
    this.failed++;
    if (this.reasons.size < MOST_REASONS) this.reasons.add(reason);
  }

  json(): object {
    const { done, failed, reasons } = this;
    return this.action === 'replay' ? { replayed: done, failed, reasons: [...reasons] } : { discarded: done };
  }
}

export interface LongCall {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** The work stops once this is false, or the caller has hung up. */
  isAllowed(): boolean;
}

/** Answers with the result. A caller that accepts lines of JSON gets the state now and then too, and `ended` at last. */
export async function withProgress(
  { request, response, isAllowed }: LongCall,
  state: () => object,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<object> {
  const inLines = request.headers.accept?.includes('application/x-ndjson');
  const stop = new AbortController();
  const write = (more?: object): void => {
    if (!response.headersSent) response.setHeader('content-type', 'application/x-ndjson');
    response.write(`${stringifyExactJson({ ...state(), ...more })}\n`);
  };
  response.once('close', () => stop.abort());
  const timer = setInterval(() => (isAllowed() ? inLines && write() : stop.abort()), REPORT_EVERY);
  try {
    await work(stop.signal);
    if (stop.signal.aborted) throw new ApiError(401, 'not_authorized', 'It stopped, since the session has ended.');
    if (!inLines) return state();
    write({ ended: true });
  } catch (error) {
    if (!response.headersSent) throw error;
    write({ ended: true, error: (error as Error).message });
  } finally {
    clearInterval(timer);
  }
  response.end();
  return RESPONSE_ALREADY_SENT;
}

/** Between a copy's publish and the removal of its original, a second replay would send it again. */
export class OneAtATime<Key> {
  private readonly busy = new Set<Key>();

  isBusy(key: Key): boolean {
    return this.busy.has(key);
  }

  requireFree(key: Key, queue: string): void {
    if (this.busy.has(key))
      throw new ApiError(409, 'conflict', `Somebody is working on '${queue}'. Try again after that.`);
  }

  async run<Result>(key: Key, queue: string, work: () => Promise<Result>): Promise<Result> {
    this.requireFree(key, queue);
    this.busy.add(key);
    return work().finally(() => this.busy.delete(key));
  }
}
