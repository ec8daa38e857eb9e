import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { ApiError } from './errors.js';

const IDLE_LIMIT = 8 * 3_600_000;
const TOKENS_A_USER = 100;

const UNKNOWN = 'The server does not know this session, as after a restart.';

export interface Login {
  readonly user: string;
  /** Why it has ended, once it has. It never starts again. */
  ended?: string;
}

/** Session tokens, each of which stands for a login. One that has ended is kept, to tell its holder why. */
export class Tokens<Held extends Login> {
  private readonly byToken = new Map<string, { login: Held; usedAt: number }>();

  open(login: Held): string {
    for (const [token, { usedAt }] of this.byToken) if (Date.now() - usedAt > 2 * IDLE_LIMIT) this.forget(token);
    const held = [...this.byToken]
      .filter(([, other]) => other.login.user === login.user)
      .sort(([, a], [, b]) => b.usedAt - a.usedAt);
    for (const [token] of held.slice(TOKENS_A_USER - 1)) this.forget(token);
    const token = randomBytes(32).toString('base64url');
    this.byToken.set(token, { login, usedAt: Date.now() });
    return token;
  }

  /** Throws a 401 that says why the token does not work. */
  use(token: string): Held {
    const held = this.byToken.get(token);
    if (held && Date.now() - held.usedAt >= IDLE_LIMIT) held.login.ended ??= 'It was not used for eight hours.';
    if (!held || held.login.ended) throw new ApiError(401, 'not_authorized', held?.login.ended ?? UNKNOWN);
    held.usedAt = Date.now();
    return held.login;
  }

  logins(): Held[] {
    return Array.from(this.byToken.values(), ({ login }) => login);
  }

  logOut(request: IncomingMessage): void {
    const held = this.byToken.get(authorizationOf(request).credentials);
    if (held) held.login.ended ??= 'You logged out.';
  }

  private forget(token: string): void {
    const held = this.byToken.get(token);
    if (held) held.login.ended ??= UNKNOWN;
    this.byToken.delete(token);
  }
}

export function authorizationOf({ headers }: IncomingMessage): { scheme: string; credentials: string } {
  const [scheme = '', credentials = ''] = headers.authorization?.split(/ +/) ?? [];
  return { scheme: scheme.toLowerCase(), credentials };
}

export function basicCredentials(base64: string): { user: string; password: string } {
  const [user = '', ...password] = Buffer.from(base64, 'base64').toString().split(':');
  return { user, password: password.join(':') };
}

export function notLoggedIn({ headers }: IncomingMessage): ApiError {
  const prompts = headers['x-requested-with'] === undefined;
  const challenge = { 'www-authenticate': 'Basic realm="Springhare"' };
  return new ApiError(401, 'not_authorized', 'Not_Authorized', prompts ? challenge : {});
}
