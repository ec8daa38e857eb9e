import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { type Access, mayConnectFrom } from '../../access/index.js';
import { ApiError } from './errors.js';

const IDLE_LIMIT = 8 * 3_600_000;
const TOKENS_A_USER = 100;

interface Login {
  readonly user: string;
  readonly passwordHash: string | undefined;
  usedAt: number;
}

/** Finds out who sent a request, from Basic credentials or from a token that they were traded for. */
export class Logins {
  private readonly byToken = new Map<string, Login>();

  constructor(private readonly access: Access) {}

  /** Throws a 401. */
  userOf(request: IncomingMessage): string {
    const { scheme, credentials } = authorizationOf(request);
    const address = request.socket.remoteAddress ?? '';
    if (scheme === 'basic') {
      const [user = '', ...password] = Buffer.from(credentials, 'base64').toString().split(':');
      if (this.access.authenticate(user, password.join(':'), address)) return user;
    }
    const login = scheme === 'bearer' ? this.byToken.get(credentials) : undefined;
    if (login && this.isCurrent(login) && mayConnectFrom(login.user, address)) {
      login.usedAt = Date.now();
      return login.user;
    }
    const prompts = request.headers['x-requested-with'] === undefined;
    throw new ApiError(
      401,
      'not_authorized',
      'Not_Authorized',
      prompts ? { 'www-authenticate': 'Basic realm="Springhare"' } : {},
    );
  }

  open(user: string): string {
    for (const [token, login] of this.byToken) if (!this.isCurrent(login)) this.byToken.delete(token);
    const held = [...this.byToken]
      .filter(([, login]) => login.user === user)
      .sort(([, a], [, b]) => b.usedAt - a.usedAt);
    for (const [token] of held.slice(TOKENS_A_USER - 1)) this.byToken.delete(token);
    const token = randomBytes(32).toString('base64url');
    this.byToken.set(token, { user, passwordHash: this.passwordHashOf(user), usedAt: Date.now() });
    return token;
  }

  close(request: IncomingMessage): void {
    this.byToken.delete(authorizationOf(request).credentials);
  }

  private isCurrent({ user, passwordHash, usedAt }: Login): boolean {
    return Date.now() - usedAt < IDLE_LIMIT && passwordHash === this.passwordHashOf(user);
  }

  private passwordHashOf(user: string): string | undefined {
    return this.access.users.get(user)?.settings.passwordHash;
  }
}

function authorizationOf({ headers }: IncomingMessage): { scheme: string; credentials: string } {
  const [scheme = '', credentials = ''] = headers.authorization?.split(/ +/) ?? [];
  return { scheme: scheme.toLowerCase(), credentials };
}
