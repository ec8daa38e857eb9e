import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Context, Hono } from 'hono';
import { answer, authorizationOf, type Env, notLoggedIn, type Query, Tokens } from '#broker/management';
import type { Operator } from './operator.js';

export interface Call {
  readonly operator: Operator;
  readonly query: Query;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  param(name: string): string;
}

/** Returns a `Response`, a value to send as JSON, or nothing for a 204. */
type Handler = (call: Call) => unknown;

/** Adds routes under `/api` that each know who has logged in. */
export class Routes {
  readonly tokens = new Tokens<Operator>();

  constructor(readonly app: Hono<Env>) {}

  /** For what the console answers by itself. */
  add(method: string, path: string, handler: Handler): void {
    this.addUnverified(method, path, async (call) => {
      await call.operator.verify();
      return handler(call);
    });
  }

  /** The same, for what the bundled broker does by itself. */
  addForRabbitMq(method: string, path: string, handler: Handler): void {
    this.app.on(method, `/api${path}`, async (context, next) => {
      const call = this.callOf(context);
      if (!call.operator.isOnRabbitMq) return next();
      await call.operator.verify();
      return answer(context, await handler(call));
    });
  }

  /** For what the broker is about to check anyway. */
  addUnverified(method: string, path: string, handler: Handler): void {
    this.app.on(method, `/api${path}`, async (context) => answer(context, await handler(this.callOf(context))));
  }

  private callOf({ req, env: { incoming: request, outgoing: response } }: Context<Env>): Call {
    const { scheme, credentials } = authorizationOf(request);
    if (scheme !== 'bearer') throw notLoggedIn(request);
    const operator = this.tokens.use(credentials);
    return { operator, request, response, query: req.query(), param: (name) => req.param(name) as string };
  }
}
