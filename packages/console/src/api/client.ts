import { parseExactJson, stringifyExactJson } from '#conventions';
import { Store, savedStore } from '../state/store.js';

export interface Session {
  token: string;
  name: string;
  tags: string[];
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
/** Whether the broker, and not the user, ended the last session. */
export const sessionExpired = new Store(false);
/** When the broker last answered, if it has stopped answering. */
export const unreachableSince = new Store<number | null>(null);
/** Counts the user's changes, so that everything on the page reloads after one. */
export const changes = new Store(0);

let lastAnswer = Date.now();

interface RequestOptions {
  /** Sent as JSON; a string or a file is taken to be JSON already. */
  body?: unknown;
  signal?: AbortSignal;
  authorization?: string;
}

function unreachable(): ApiError {
  unreachableSince.set(lastAnswer);
  return new ApiError(0, 'The broker did not answer.');
}

async function refusal(response: Response): Promise<ApiError> {
  const { error, reason }: { error?: string; reason?: string } = await response.json().catch(() => ({}));
  return new ApiError(response.status, String(reason ?? error ?? `The broker answered ${response.status}.`), error);
}

export async function request(method: string, path: string, options: RequestOptions = {}): Promise<Response> {
  // The browser would resolve such a segment, however it is encoded, and so address some other object.
  if (/^[^?]*\/\.\.?(?:[/?]|$)/.test(path))
    throw new ApiError(400, 'A browser cannot address the names "." and "..". Use an AMQP client for this one.');
  const { body, signal, authorization } = options;
  const token = session.value?.token;
  const response = await fetch(`api${path}`, {
    method,
    signal,
    cache: 'no-store',
    headers: {
      authorization: authorization ?? `Bearer ${token}`,
      'content-type': 'application/json',
      // For the warnings of an import.
      prefer: 'return=representation',
      'x-requested-with': 'springhare-console',
    },
    body: typeof body === 'string' || body instanceof Blob ? body : stringifyExactJson(body),
  }).catch((error: Error) => {
    throw error.name === 'AbortError' ? error : unreachable();
  });
  if (response.status === 502 || response.status === 504) throw unreachable();
  lastAnswer = Date.now();
  unreachableSince.set(null);
  if (response.ok) return response;
  if (response.status === 401 && !authorization) await checkSession(path, token);
  throw await refusal(response);
}

/** A 401 also means "not permitted", so only one from `whoami` ends the session. */
async function checkSession(path: string, token: string | undefined): Promise<void> {
  if (!token || token !== session.value?.token) return;
  if (path === '/whoami') {
    sessionExpired.set(true);
    session.set(null);
  } else await request('GET', '/whoami').catch(() => undefined);
}

/** Changes something on the broker, and then has the page reload what it shows. */
export async function change<T = void>(method: string, path: string, body?: unknown): Promise<T> {
  try {
    const text = await (await request(method, path, { body })).text();
    return (text ? parseExactJson(text) : undefined) as T;
  } finally {
    changes.set(changes.value + 1);
  }
}

export async function logIn(name: string, password: string): Promise<void> {
  const credentials = btoa(String.fromCharCode(...new TextEncoder().encode(`${name}:${password}`)));
  const response = await request('POST', '/springhare/session', { authorization: `Basic ${credentials}` });
  sessionExpired.set(false);
  session.set(await response.json());
}

export async function logOut(): Promise<void> {
  const ending = request('DELETE', '/springhare/session');
  session.set(null);
  // The token is forgotten here even when the broker is away.
  await ending.catch(() => undefined);
}

export function hasTag(...tags: string[]): boolean {
  return tags.some((tag) => session.value?.tags.includes(tag));
}
