import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Context } from 'hono';
import type { Exchange } from '../../model/exchange.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Session } from '../../model/session/session.js';
import type { Vhost } from '../../model/vhost.js';
import type { Management } from '../listen.js';
import type { Env } from './api.js';
import { type Body, readJson } from './body.js';
import { ApiError, found, notAuthorised, unavailable } from './errors.js';
import { countIn, listing, plainView, type Query, renderer, type View } from './listing.js';
import type { Logins, UserLogin } from './logins.js';

/** The tags that give each role, and what RabbitMQ says to a user with none of them. */
const ROLES = {
  management: { tags: ['management', 'policymaker', 'monitoring', 'administrator'], refusal: 'Not management user' },
  policymaker: { tags: ['policymaker', 'administrator'], refusal: 'User not authorised to access object' },
  monitoring: { tags: ['monitoring', 'administrator'], refusal: 'Not monitor user' },
  administrator: { tags: ['administrator'], refusal: 'Not administrator user' },
};

export type Role = keyof typeof ROLES;

/** One request by one user: what its path names, and what that user may do with it. */
export class Call {
  readonly query: Query;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly user: string;
  readonly login: UserLogin;
  private opened: Session | undefined;

  constructor(
    private readonly management: Management,
    private readonly context: Context<Env>,
    private readonly logins: Logins,
  ) {
    this.query = context.req.query();
    this.request = context.env.incoming;
    this.response = context.env.outgoing;
    this.login = logins.of(this.request);
    this.user = this.login.user;
  }

  /** For a request that goes on for long: whether its user could still make it. */
  get isLoggedIn(): boolean {
    return this.logins.whyEnded(this.login) === undefined && this.is('management');
  }

  is(role: Role): boolean {
    return ROLES[role].tags.some((tag) => this.management.access.hasTag(this.user, tag));
  }

  require(role: Role): void {
    if (!this.is(role)) throw notAuthorised(ROLES[role].refusal);
  }

  has(name: string): boolean {
    return this.context.req.param(name) !== undefined;
  }

  param(name: string): string {
    return this.context.req.param(name) as string;
  }

  /** As `param`, with the default exchange under its real name. */
  exchangeName(name = 'exchange'): string {
    return this.param(name) === 'amq.default' ? '' : this.param(name);
  }

  /** The vhost in the path, if the user may see it. */
  vhost(): Vhost {
    const vhost = found(this.management.model.vhosts.get(this.param('vhost')));
    if (!this.sees(vhost)) throw notAuthorised('User not authorised to access virtual host');
    return vhost;
  }

  /** The vhost in the path or, if there is none, all that the user may see. */
  vhosts(): Vhost[] {
    if (this.has('vhost')) return [this.vhost()];
    return [...this.management.model.vhosts.values()].filter((vhost) => this.sees(vhost));
  }

  /** The vhosts whose names and totals the user may know: a monitor knows of all, without seeing into them. */
  knownVhosts(): Vhost[] {
    return this.is('monitoring') ? [...this.management.model.vhosts.values()] : this.vhosts();
  }

  queues(): Queue[] {
    return this.vhosts().flatMap(({ queues }) => [...queues.values()]);
  }

  exchanges(): Exchange[] {
    return this.vhosts().flatMap(({ exchanges }) => [...exchanges.values()]);
  }

  queue(missing?: string): Queue {
    return found(this.vhost().queues.get(this.param('queue')), missing);
  }

  exchange(missing?: string): Exchange {
    return found(this.vhost().exchanges.get(this.exchangeName()), missing);
  }

  /** Acts in the path's vhost under the user's permissions, until the request ends. */
  session(): Session {
    this.opened ??= this.management.model.openSession({ user: this.user, vhost: this.vhost().name });
    return this.opened;
  }

  body(limit?: number): Promise<Body> {
    return readJson(this.request, limit);
  }

  /** Honours `If-Match: *` and `If-None-Match: *`, with which a PUT only replaces or only creates. */
  requireExpected(exists: boolean): void {
    if (this.request.headers[exists ? 'if-none-match' : 'if-match'] !== '*') return;
    throw new ApiError(412, 'precondition_failed', exists ? 'It exists already.' : 'It does not exist.');
  }

  count(name: string, otherwise: number, most?: number): number {
    return countIn(this.query, name, otherwise, most);
  }

  list<T>(items: T[], view: View<T>): unknown {
    return listing(items, view, this.query);
  }

  /** A list of objects that are their own JSON. */
  listJson(items: object[]): unknown {
    return this.list(items, plainView(items[0]));
  }

  show<T>(item: T, view: View<T>): unknown {
    return renderer(view, this.query)(item);
  }

  flushed(): Promise<void> {
    return new Promise((resolve, reject) =>
      this.management.model.whenFlushed((error) =>
        error ? reject(unavailable(`The change could not be saved: ${error.message}`)) : resolve(),
      ),
    );
  }

  end(): void {
    this.opened?.close();
  }

  private sees(vhost: Vhost): boolean {
    return this.is('administrator') || this.management.access.mayEnter(this.user, vhost.name);
  }
}
