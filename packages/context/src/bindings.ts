import { type BindingIdentifier, Container, type ServiceIdentifier } from 'inversify';
import type { BeanDependency } from './dependencies.js';
import type { Token } from './token.js';

/** How to ask inversify for something. */
export interface Request {
  readonly serviceIdentifier: ServiceIdentifier;
  readonly name?: string | symbol;
  readonly isForeign?: true;
}

const NO_NAME = Symbol('a name that nothing has');

/** The context's bindings in an inversify container, which may be the user's and is left as it was found. */
export class Bindings {
  private readonly added: BindingIdentifier[] = [];
  private readonly published = new Set<Token>();

  private readonly outsiders = new Map<Token, Request>();

  constructor(
    readonly container: Container = new Container(),
    private readonly outside?: (token: Token) => unknown,
  ) {}

  singleton(id: symbol, instance: unknown): void {
    this.added.push(this.container.bind(id).toConstantValue(instance).getIdentifier());
  }

  /** Lets the user's own bindings inject a bean, unless they have that token already. */
  publish(token: Token, resolve: () => unknown): void {
    if (this.container.isBound(token)) return;
    this.published.add(token);
    // Without whenDefault(), this would also answer the user's named requests.
    this.added.push(this.container.bind(token).toDynamicValue(resolve).whenDefault().getIdentifier());
  }

  /** The user's own binding for a dependency, if there is one. */
  foreign({ token, name }: Pick<BeanDependency, 'token' | 'name'>): Request | undefined {
    if (token !== undefined && name !== undefined) {
      const isNamed = this.container.isBound(token, { name }) && !this.container.isBound(token, { name: NO_NAME });
      if (isNamed) return { serviceIdentifier: token, name, isForeign: true };
    }
    const key = name ?? token;
    if (key === undefined || this.published.has(key)) return undefined;
    return this.container.isBound(key) ? { serviceIdentifier: key, isForeign: true } : this.outsider(key);
  }

  private outsider(token: Token): Request | undefined {
    const value = this.outsiders.has(token) ? undefined : this.outside?.(token);
    if (value !== undefined) {
      const serviceIdentifier = Symbol('an object of another container');
      this.singleton(serviceIdentifier, value);
      this.outsiders.set(token, { serviceIdentifier });
    }
    return this.outsiders.get(token);
  }

  async release(): Promise<void> {
    this.published.clear();
    for (const binding of this.added.splice(0)) await this.container.unbindAsync(binding);
  }
}
