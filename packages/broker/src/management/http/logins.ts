import type { IncomingMessage } from 'node:http';
import { type Access, mayConnectFrom } from '../../access/index.js';
import { authorizationOf, basicCredentials, type Login, notLoggedIn, Tokens } from './tokens.js';

export interface UserLogin extends Login {
  readonly passwordHash: string | undefined;
}

/** Finds out who sent a request, from Basic credentials or from a token that they were traded for. */
export class Logins {
  readonly tokens = new Tokens<UserLogin>();

  constructor(private readonly access: Access) {
    // At once, or a token would work again if the old password came back, as it may by an import.
    access.onChange(() => {
      for (const login of this.tokens.logins()) this.whyEnded(login);
    });
  }

  /** Throws a 401. */
  of(request: IncomingMessage): UserLogin {
    const { scheme, credentials } = authorizationOf(request);
    const address = request.socket.remoteAddress ?? '';
    if (scheme === 'basic') {
      const { user, password } = basicCredentials(credentials);
      if (this.access.authenticate(user, password, address)) return this.start(user);
    }
    const login = scheme === 'bearer' ? this.tokens.use(credentials) : undefined;
    if (login && mayConnectFrom(login.user, address)) return login;
    throw notLoggedIn(request);
  }

  start(user: string): UserLogin {
    return { user, passwordHash: this.passwordHashOf(user) };
  }

  whyEnded(login: UserLogin): string | undefined {
    const hash = this.passwordHashOf(login.user);
    if (hash === undefined) login.ended ??= `The user '${login.user}' was deleted.`;
    else if (hash !== login.passwordHash) login.ended ??= `The password of '${login.user}' was set anew.`;
    return login.ended;
  }

  private passwordHashOf(user: string): string | undefined {
    return this.access.users.get(user)?.settings.passwordHash;
  }
}
