import type { Container } from 'inversify';
import type { Definition } from './definitions.js';
import { requestFor } from './dependencies.js';
import { ContextError } from './errors.js';
import { Starter, type StartOptions } from './starter.js';
import { describeToken, type Token } from './token.js';
import { Wiring, type WiringOptions } from './wiring.js';

export interface ContextOptions extends WiringOptions {
  /** Told of a stop hook that throws. The remaining hooks still run. */
  onStopError?: (site: string, error: unknown) => void;
}

/** Makes an application's beans, starts them in dependency order and stops them in reverse. */
export class ApplicationContext {
  private readonly wiring: Wiring;
  private readonly starter: Starter;
  private closing: Promise<void> | undefined;

  constructor(private readonly options: ContextOptions) {
    this.wiring = new Wiring(options);
    this.starter = new Starter(this.wiring);
  }

  /** The inversify container that holds the beans. */
  get container(): Container {
    return this.wiring.bindings.container;
  }

  /** Every bean, started or not, in the order of declaration. */
  get definitions(): readonly Definition[] {
    return this.wiring.registry.all;
  }

  /** The beans that have started, in that order. */
  get started(): ReadonlyMap<Definition, unknown> {
    return this.starter.started;
  }

  /** Returns a function that gives the beans that have started since it was last called. */
  newcomers(): () => [Definition, unknown][] {
    let seen = 0;
    return () => {
      const beans = this.starter.order.slice(seen);
      seen += beans.length;
      return beans.map((bean) => [bean, this.started.get(bean)]);
    };
  }

  /** Throws for any missing, ambiguous or circular dependency or bad setting that shows without making a bean. */
  verify(): void {
    this.wiring.verify();
  }

  /** May be called again, to start more. After a failure, `close()` stops what had started. */
  async start(options: StartOptions = {}): Promise<void> {
    this.publish();
    try {
      await this.starter.start(options);
    } finally {
      this.starter.methods.rest();
    }
    this.publish();
  }

  /** `name` chooses among several beans of a class. */
  get<T>(token: Token<T>, name?: string): T {
    const dependency = { ...requestFor(token), name };
    const target = this.wiring.target(dependency, []);
    if (!target) throw this.wiring.registry.missing(dependency, []);
    if (!('source' in target)) return this.container.get(target.serviceIdentifier, { name: target.name }) as T;
    if (this.started.has(target)) return this.started.get(target) as T;
    if (target.source.kind === 'builtIn') return target.source.create() as T;
    throw new ContextError(
      'NO_SUCH_BEAN',
      `${dependency.site} came before ${describeToken(token)} had started. Inject it instead.`,
    );
  }

  /** The started beans of a class, in the order of declaration. */
  getAll<T>(token: Token<T>): T[] {
    const beans = this.wiring.registry.withToken(token).filter((bean) => this.started.has(bean));
    return beans.map((bean) => this.started.get(bean) as T);
  }

  close(): Promise<void> {
    this.closing ??= this.stop();
    return this.closing;
  }

  private async stop(): Promise<void> {
    for (const hook of this.starter.stopHooks()) {
      try {
        await hook.run();
      } catch (error) {
        this.options.onStopError?.(hook.site, error);
      }
    }
    this.starter.methods.restore();
    if (this.options.container) await this.wiring.bindings.release();
  }

  private publish(): void {
    if (!this.options.container) return;
    const { bindings, registry } = this.wiring;
    for (const bean of this.definitions) {
      for (const token of [bean.name, ...bean.aliases, ...(bean.type ? [bean.type] : [])]) {
        bindings.publish(token, () => {
          const chosen = registry.match({ site: 'A binding in your container', token }) ?? bean;
          const isAtHand = this.started.has(chosen) || chosen.source.kind === 'builtIn';
          return isAtHand ? this.get(token) : this.starter.startOnRequest(chosen);
        });
      }
    }
  }
}
