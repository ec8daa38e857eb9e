import { useEffect, useRef, useState } from 'preact/hooks';
import { parseExactJson, stringifyExactJson } from '#conventions';
import { Store } from '../state/store.js';
import { type Query, queryString } from '../text/url.js';
import { ApiError, changes, isRabbitMq, onSessionEnd, request, unreachableSince } from './client.js';

export interface Polled<T> {
  data?: T;
  error?: ApiError;
  /** The answer is that to an earlier query. */
  isOutdated?: boolean;
}

interface PollOptions {
  query?: Query;
  /** Makes the request a POST. */
  body?: unknown;
  /** Milliseconds from one answer to the next request. */
  every?: number;
  /** While this is true, only a new request or a change by the user reloads. */
  hold?: () => boolean;
}

export const paused = new Store(false);
onSessionEnd(() => paused.set(false));
export const SLOWLY = 10_000;
const SAMPLING_PERIOD = 2000;
/** A large RabbitMQ takes many seconds over a list. */
const TIMEOUT = { bundled: 8000, rabbitmq: 60_000 };

/**
 * Keeps an answer fresh while the component is on a visible page. The last answer stays through a change of query, so
 * that lists do not flicker, and while the broker is away, which the banner says.
 */
export function usePoll<T>(path: string | null, options: PollOptions = {}): Polled<T> {
  const [state, setState] = useState<Polled<T> & { path?: string; search?: string }>({});
  const latest = useRef(options);
  latest.current = options;
  const search = queryString(options.query ?? {});
  const body = stringifyExactJson(options.body);

  useEffect(() => {
    if (path === null) return;
    let timer: number | undefined;
    let running: AbortController | undefined;

    const load = async (): Promise<void> => {
      clearTimeout(timer);
      running?.abort();
      const own = new AbortController();
      running = own;
      try {
        const signal = AbortSignal.any([
          own.signal,
          AbortSignal.timeout(isRabbitMq() ? TIMEOUT.rabbitmq : TIMEOUT.bundled),
        ]);
        const response = await request(body ? 'POST' : 'GET', path + search, { body, signal });
        const data = parseExactJson(await response.text()) as T;
        if (!own.signal.aborted) setState({ path, search, data });
      } catch (cause) {
        if (own.signal.aborted) return;
        const error = cause instanceof ApiError ? cause : new ApiError(0, 'The answer was cut short.');
        setState((last) => ({
          path,
          search,
          error,
          data: error.status === 0 && last.path === path ? last.data : undefined,
        }));
      }
      if (!own.signal.aborted) schedule();
    };
    const schedule = (): void => {
      const every = unreachableSince.value ? SAMPLING_PERIOD : (latest.current.every ?? SAMPLING_PERIOD);
      timer = setTimeout(() => (wanted() ? load() : schedule()), every);
    };
    const wanted = (): boolean => !document.hidden && !paused.value && !latest.current.hold?.();
    const resume = (): void => {
      if (wanted()) void load();
    };

    void load();
    document.addEventListener('visibilitychange', resume);
    const subscriptions = [changes.subscribe(load), paused.subscribe(resume)];
    return () => {
      clearTimeout(timer);
      running?.abort();
      document.removeEventListener('visibilitychange', resume);
      for (const unsubscribe of subscriptions) unsubscribe();
    };
  }, [path, search, body]);

  return state.path === path ? { ...state, isOutdated: state.search !== search } : { isOutdated: path !== null };
}
