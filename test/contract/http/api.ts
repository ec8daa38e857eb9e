import { type ChannelModel, connect } from 'amqplib';
import { beforeEach, onTestFinished } from 'vitest';
import { type Target, unique, useTarget } from '../../support/target.js';

export interface Answer {
  status: number;
  headers: Headers;
  body: any;
  /** The body with its digits. */
  text: string;
}

/** A user's view of a management API. In a path, `~` after a slash stands for the test's own vhost. */
export class Api {
  vhost = '/';

  constructor(
    readonly target: Target,
    private readonly credentials?: string,
  ) {}

  get username(): string {
    return this.login.split(':')[0]!;
  }

  get authorization(): string {
    return `Basic ${Buffer.from(this.login).toString('base64')}`;
  }

  get amqpUrl(): string {
    return new URL(`/${encodeURIComponent(this.vhost)}`, this.target.url).href;
  }

  private get login(): string {
    const { username, password } = new URL(this.target.url);
    return this.credentials ?? decodeURIComponent(`${username || 'guest'}:${password || 'guest'}`);
  }

  url(path: string): string {
    return `${this.target.managementUrl}/api${path.replace('/~', `/${encodeURIComponent(this.vhost)}`)}`;
  }

  async call(method: string, path: string, body?: unknown): Promise<Answer> {
    const response = await fetch(this.url(path), {
      method,
      headers: { authorization: this.authorization, 'content-type': 'application/json' },
      body: typeof body === 'string' || body instanceof Buffer ? body : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, body: text ? JSON.parse(text) : undefined };
  }

  get = (path: string) => this.call('GET', path);
  put = (path: string, body: unknown = {}) => this.call('PUT', path, body);
  post = (path: string, body: unknown = {}) => this.call('POST', path, body);
  delete = (path: string) => this.call('DELETE', path);
  read = async (path: string) => (await this.get(path)).body;
  names = async (path: string) => (await this.read(path)).map((item) => item.name);

  async queue(name: string, args = {}): Promise<Answer> {
    return this.put(`/queues/~/${encodeURIComponent(name)}`, { durable: true, arguments: args });
  }

  publish(exchange: string, routing_key: string, payload: string, properties = {}): Promise<Answer> {
    const message = { routing_key, payload, properties, payload_encoding: 'string' };
    return this.post(`/exchanges/~/${exchange || 'amq.default'}/publish`, message);
  }

  async take(queue: string, options = {}): Promise<any[]> {
    const request = { count: 1000, ackmode: 'ack_requeue_false', encoding: 'auto', ...options };
    return (await this.post(`/queues/~/${encodeURIComponent(queue)}/get`, request)).body;
  }

  /** A new user, who lasts as long as the test. */
  async user(tags: string, permissions?: { configure: string; write: string; read: string }): Promise<Api> {
    const name = unique('user');
    await this.put(`/users/${name}`, { password: 'pä:ss', tags });
    onTestFinished(async () => void (await this.delete(`/users/${name}`)));
    if (permissions) await this.put(`/permissions/~/${name}`, permissions);
    return Object.assign(new Api(this.target, `${name}:pä:ss`), { vhost: this.vhost });
  }

  async connect(options = {}): Promise<ChannelModel> {
    const connection = await connect(this.amqpUrl, { noDelay: true, ...options });
    connection.on('error', () => {});
    onTestFinished(() => connection.close().catch(() => {}));
    return connection;
  }
}

/** The administrator's API, with a fresh vhost for each test. */
export function useApi(options = {}): Api {
  const api = new Api(useTarget({ managementPort: 0, ...options }));
  beforeEach(async () => {
    api.vhost = unique('http/test');
    await api.put('/vhosts/~');
    onTestFinished(async () => void (await api.delete('/vhosts/~')));
  });
  return api;
}
