import { parseExactJson, stringifyExactJson } from '#conventions';
import { Store, savedStore } from '../state/store.js';
import { inPlainWords } from '../text/reasons.js';

export interface Session {
  token: string;
  name: string;
  tags: string[];
  /** These two come from `springhare console`. */
  rabbitmq?: boolean;
  database?: boolean;
}

export class ApiError extends Error {
  /** `status` is 0 when the broker did not answer. */
  constructor(
    readonly status: number,
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

export const session = savedStore<Session | null>('session', null);
/** Why the last session ended, unless the user ended it. */
export const sessionEnd = new Store<string | null>(null);
/** When the broker last answered, if it has stopped answering. */
export const unreachableSince = new Store<number | null>(null);
/** Counts the user's changes, so that everything on the page reloads after one. */
export const changes = new Store(0);

let lastAnswer = Date.now();

interface RequestOptions {
  /** Sent as JSON; a string or a file is taken to be JSON already. */
  body?: unknown;
  signal?: AbortSignal;
  headers?: Record<string, string>;
}

function unreachable(): ApiError {
  unreachableSince.set(lastAnswer);
  return new ApiError(0, 'The broker did not answer.');
}

async function refusal(response: Response): Promise<ApiError> {
  const { error, reason }: { error?: string; reason?: string } = await response.json().catch(() => ({}));
  const text = inPlainWords(String(reason ?? error ?? `The broker answered ${response.status}.`));
  return new ApiError(response.status, text, error);
}

export async function request(method: string, path: string, options: RequestOptions = {}): Promise<Response> {
  // The browser would resolve such a segment, however it is encoded, and so address some other object.
  if (/^[^?]*\/\.\.?(?:[/?]|$)/.test(path))
    throw new ApiError(400, 'A browser cannot address the names "." and "..". Use an AMQP client for this one.');
  const { body, signal, headers } = options;
  const token = session.value?.token;
  const response = await fetch(`api${path}`, {
    method,
    signal,
    cache: 'no-store',
    headers: {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      // For the result of an import.
      prefer: 'return=representation',
      'x-requested-with': 'springhare-console',
      ...headers,
    },
    body: typeof body === 'string' || body instanceof Blob ? body : stringifyExactJson(body),
  }).catch((error: Error) => {
    throw error.name === 'AbortError' ? error : unreachable();
  });
  if (response.status === 502 || response.status === 504) throw unreachable();
  lastAnswer = Date.now();
  unreachableSince.set(null);
  if (response.ok) return response;
  const error = await refusal(response);
  if (error.status === 401 && !headers?.authorization) await checkSession(path, token, error.message);
  throw error;
}

/** A 401 also means "not permitted", so only one from `whoami` ends the session. */
async function checkSession(path: string, token: string | undefined, reason: string): Promise<void> {
  if (!token || token !== session.value?.token) return;
  if (path === '/whoami') {
    sessionEnd.set(reason);
    session.set(null);
  } else await request('GET', '/whoami').catch(() => undefined);
}

export async function read<T>(path: string): Promise<T> {
  return parseExactJson(await (await request('GET', path)).text()) as T;
}

/** As `read`, with `undefined` for what does not exist. */
export function find<T>(path: string): Promise<T | undefined> {
  return read<T>(path).catch((error: ApiError) => (error.status === 404 ? undefined : Promise.reject(error)));
}

export function reloadPage(): void {
  changes.set(changes.value + 1);
}

/** Changes something on the broker, and then has the page reload what it shows. */
export async function change<T = void>(
  method: string,
  path: string,
  body?: unknown,
  headers?: Record<string, string>,
): Promise<T> {
  try {
    const text = await (await request(method, path, { body, headers })).text();
    return (text ? parseExactJson(text) : undefined) as T;
  } finally {
    reloadPage();
  }
}

export async function logIn(name: string, password: string): Promise<void> {
  const credentials = btoa(String.fromCharCode(...new TextEncoder().encode(`${name}:${password}`)));
  const response = await request('POST', '/springhare/session', { headers: { authorization: `Basic ${credentials}` } });
  sessionEnd.set(null);
  session.set(await response.json());
}

export async function logOut(): Promise<void> {
  const ending = request('DELETE', '/springhare/session');
  session.set(null);
  // The token is forgotten here even when the broker is away.
  await ending.catch(() => undefined);
}

/** Has `forget` called when a session ends, so that the next user finds nothing of it. */
export function onSessionEnd(forget: () => void): void {
  let token = session.value?.token;
  session.subscribe(() => {
    if (token !== undefined && token !== session.value?.token) forget();
    token = session.value?.token;
  });
}

export function isRabbitMq(): boolean {
  return session.value?.rabbitmq === true;
}

export function hasTag(...tags: string[]): boolean {
  return tags.some((tag) => session.value?.tags.includes(tag));
}
