import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { Context, Hono } from 'hono';
import { stringifyExactJson } from '#conventions';
import type { Management } from '../listen.js';
import { Call, type Role } from './call.js';
import { ApiError, notFound } from './errors.js';
import { Logins } from './logins.js';

export interface Env {
  Bindings: HttpBindings;
}

/** Returns a `Response`, a value to send as JSON, or nothing for a 204. */
type Handler = (call: Call) => unknown;

/** 201 for something new, and 204 for something that was there. */
export function created(isNew: boolean): Response {
  return new Response(null, { status: isNew ? 201 : 204 });
}

export function deleted(existed: boolean): void {
  if (!existed) throw notFound();
}

/** An application that serves with Hono replaces the global `Response`, and the built-in ones then fail `instanceof`. */
function isResponse(value: unknown): value is Response {
  return Object.prototype.toString.call(value) === '[object Response]';
}

/** Hono's `Response` writes the length into the headers that it is given, so each answer has its own. */
export function textAnswer(text: string, contentType: string): Response {
  return new Response(text, { headers: { 'content-type': contentType } });
}

/** Sends what a handler has returned. */
export function answer(context: Context<Env>, result: unknown): Response {
  if (result === undefined) return context.body(null, 204);
  if (isResponse(result)) return result;
  // A `Response` would pass the text through a web stream, which costs more than most handlers do.
  context.env.outgoing.setHeader('content-type', 'application/json').end(stringifyExactJson(result));
  return RESPONSE_ALREADY_SENT;
}

/** Adds routes that each know their user, check a role, and answer a change only once it is on disk. */
export class Api {
  constructor(
    private readonly app: Hono<Env>,
    readonly management: Management,
    readonly logins: Logins = new Logins(management.access),
    private readonly methods: Map<string, string[]> = new Map(),
    private readonly role: Role = 'management',
  ) {}

  /** Adds routes that only users with this role may call. */
  for(role: Role): Api {
    return new Api(this.app, this.management, this.logins, this.methods, role);
  }

  get(path: string, handler: Handler): void {
    this.addUnsaved('GET', path, handler);
  }

  put(path: string, handler: Handler): void {
    this.add('PUT', path, handler);
  }

  post(path: string, handler: Handler): void {
    this.add('POST', path, handler);
  }

  delete(path: string, handler: Handler): void {
    this.add('DELETE', path, handler);
  }

  /** Call it after the last route. */
  refuseOtherMethods(): void {
    for (const [path, methods] of this.methods) {
      const allow = methods.join(', ');
      this.app.all(path, () => new ApiError(405, 'method_not_allowed', `Use ${allow}.`, { allow }).toResponse());
    }
  }

  private add(method: string, path: string, handler: Handler): void {
    this.addUnsaved(method, path, async (call) => {
      const result = await handler(call);
      if (!call.response.headersSent) await call.flushed();
      return result;
    });
  }

  /** For a route that stores nothing, and so must go on answering while the disk is full. */
  addUnsaved(method: string, path: string, handler: Handler): void {
    this.methods.set(path, [...(this.methods.get(path) ?? []), method]);
    this.app.on(method, path, async (context) => {
      const call = new Call(this.management, context, this.logins);
      try {
        call.require('management');
        call.require(this.role);
        return answer(context, await handler(call));
      } finally {
        call.end();
      }
    });
  }
}
