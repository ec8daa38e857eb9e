import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { json, text } from 'node:stream/consumers';
import { parseExactJson, stringifyExactJson } from '#conventions';
import { type Address, addressOf, type RemoteOptions } from './address.js';

/** A path whose interpolated names are percent-encoded. */
export function path(parts: TemplateStringsArray, ...names: (string | number)[]): string {
  return String.raw(parts, ...names.map((name) => encodeURIComponent(name)));
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export class UnreachableError extends Error {}

interface Request {
  body?: unknown;
  headers?: Record<string, string>;
  /** What a 404 means, such as `queue 'orders'`. */
  subject?: string;
  signal?: AbortSignal;
}

/** As the `truncate` of a request: more than any message has. */
export const WHOLE_BODIES = 2 ** 30;

const ANSWER_TIMEOUT = 120_000;

/** The HTTP API of the bundled broker or of a RabbitMQ. */
export class ManagementApi {
  readonly address: Address;
  readonly vhost: string;

  constructor(options: RemoteOptions) {
    this.address = addressOf(options);
    this.vhost = this.address.vhost;
  }

  async get<T>(resource: string, subject?: string): Promise<T> {
    return parseExactJson(await text(await this.open('GET', resource, { subject }))) as T;
  }

  /** As `get`, with `undefined` for what does not exist. */
  find<T>(resource: string): Promise<T | undefined> {
    return this.get<T>(resource).catch((error) => {
      if (error instanceof ApiError && error.status === 404) return undefined;
      throw error;
    });
  }

  /** Resolves to the text of the answer, which is mostly empty. */
  async send(method: 'PUT' | 'POST' | 'DELETE', resource: string, request: Request = {}): Promise<string> {
    return text(await this.open(method, resource, request));
  }

  /** Whether it is the bundled broker, which can show messages without touching them. */
  async isSpringhare(): Promise<boolean> {
    return (await this.get<{ product_name?: string }>('/overview?columns=product_name')).product_name === 'Springhare';
  }

  describe(kind: string, name: string): string {
    return `${kind} '${name}' in vhost '${this.vhost}'`;
  }

  async open(method: string, resource: string, request: Request = {}): Promise<IncomingMessage> {
    const response = await this.ask(method, resource, request);
    const status = response.statusCode as number;
    if (status < 300) return response;
    throw new ApiError(status, await this.explain(response, request.subject ?? `vhost '${this.vhost}'`));
  }

  /** Resolves to the answer, whatever its status. */
  async ask(
    method: string,
    resource: string,
    { body, headers: given, signal }: Request = {},
  ): Promise<IncomingMessage> {
    const { managementUrl, authorization } = this.address;
    const url = new URL(managementUrl);
    // Given apart from the URL, whose parser would resolve a queue named `..` to its vhost.
    const target = `${url.pathname.replace(/\/$/, '')}/api${resource}`;
    const headers = { authorization, 'content-type': 'application/json', ...given };
    const request = (url.protocol === 'https:' ? https : http).request(url, { method, path: target, headers, signal });
    request.setTimeout(ANSWER_TIMEOUT, () => request.destroy(new Error('no answer in two minutes')));
    request.end(typeof body === 'string' || body instanceof Uint8Array ? body : stringifyExactJson(body));
    const [response] = (await once(request, 'response').catch((cause: NodeJS.ErrnoException) => {
      signal?.throwIfAborted();
      const cure = "Start a broker with 'springhare broker', or name one with --url or --management-url.";
      throw new UnreachableError(
        `Cannot reach the HTTP API at ${managementUrl} (${cause.code ?? cause.message}). ${cure}`,
      );
    })) as [IncomingMessage];
    // From here on, the response tells of a failure.
    request.setTimeout(0).on('error', () => {});
    return response;
  }

  private async explain(response: IncomingMessage, subject: string): Promise<string> {
    const { reason } = (await json(response).catch(() => ({}))) as { reason?: unknown };
    if (reason === undefined)
      return `${this.address.managementUrl} answered ${response.statusCode} ${response.statusMessage}.`;
    if (response.statusCode === 404) return `There is no ${subject}.`;
    if (reason === 'Not_Authorized' || reason === 'Login failed')
      return 'The broker refused the user name or password.';
    return `The broker refused: ${typeof reason === 'string' ? reason.trim() : stringifyExactJson(reason)}`;
  }
}
