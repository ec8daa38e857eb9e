import type { Broker } from '#broker';
import type { RabbitEvents } from '#client';
import type { Token } from '#context';
import { toAmqpError } from './errors.js';
import type { ListenerRegistry } from './listeners/registry.js';
import { modulesFor } from './modules/index.js';
import type { Module } from './modules/module.js';
import type { Health } from './operations/health.js';
import type { ApplicationOptions, LaunchOptions } from './options.js';
import type { RabbitConnection } from './rabbit-connection.js';
import { Runtime } from './runtime.js';

let capture: ((options: ApplicationOptions) => void) | undefined;

/**
 * A running application: its beans, connections and listeners.
 *
 * @example
 * const app = await RabbitApplication.run({ components: [Topology, Checkout], rabbitmq: { embedded: true } });
 * await app.get(Checkout).place(order);
 * await app.close();
 */
export class RabbitApplication implements AsyncDisposable {
  /** Behind a function, so that logging the application, or a bean that holds it, cannot print the settings. */
  private readonly runtime: () => Runtime;

  /** Use `run`. This is public only so that the class can be a token. */
  constructor(runtime: Runtime) {
    this.runtime = (): Runtime => runtime;
  }

  /** Resolves once the topology is declared and every listener consumes. If it rejects, nothing is left running. */
  static run(options: ApplicationOptions = {}): Promise<RabbitApplication> {
    return launch(options);
  }

  get listeners(): ListenerRegistry {
    return this.runtime().listeners;
  }

  /** The events of the default connection. */
  get events(): RabbitEvents {
    return this.connection().events;
  }

  /** The bundled broker, if `embedded` started one for the default connection. */
  get broker(): Broker | undefined {
    return this.connection().broker;
  }

  /** The bean of a class or a name. `name` chooses among several of a class, as `@Qualifier` does. */
  get<T>(token: Token<T>, name?: string): T {
    try {
      return this.runtime().context.get(token, name);
    } catch (error) {
      throw toAmqpError(error);
    }
  }

  /** The application's beans of a class, in the order of their listing. */
  getAll<T>(token: Token<T>): T[] {
    return this.runtime().context.getAll(token);
  }

  /** One of the named `connections`, or the default one. */
  connection(name?: string): RabbitConnection {
    return this.runtime().connection(name);
  }

  health(): Health {
    return this.runtime().health;
  }

  /**
   * Stops the listeners, runs the `@PreDestroy` methods, waits for pending confirms and disconnects, all within
   * `shutdownTimeout`. A handler or hook that calls this must not await it, since it would wait for itself.
   */
  close(): Promise<void> {
    return this.runtime().close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** An application that starts, and may stop, in steps. A step of the start that fails leaves nothing running. */
export class Launch {
  readonly application: RabbitApplication;
  private readonly runtime: Runtime;

  constructor(
    private readonly options: LaunchOptions,
    modules: readonly Module[] = [],
  ) {
    this.runtime = new Runtime(options, modulesFor(options, modules));
    this.application = new RabbitApplication(this.runtime);
  }

  /** Afterwards the topology is declared, and sending works. */
  prepare(): Promise<void> {
    if (capture) return new Promise(() => capture?.(this.options));
    return this.orClose(this.runtime.prepare({ type: RabbitApplication, create: () => this.application }));
  }

  startListeners(): Promise<void> {
    return this.orClose(this.runtime.startListeners());
  }

  stopListeners(): Promise<void> {
    return this.runtime.stopListeners();
  }

  private async orClose(step: Promise<void>): Promise<void> {
    try {
      await step;
    } catch (error) {
      await this.runtime.close();
      throw toAmqpError(error);
    }
  }
}

/** `RabbitApplication.run`, with stubs and further modules. */
export async function launch(options: LaunchOptions, modules: readonly Module[] = []): Promise<RabbitApplication> {
  const steps = new Launch(options, modules);
  await steps.prepare();
  await steps.startListeners();
  return steps.application;
}

/** From now on, `run` starts nothing and never settles. Resolves to the options of its first call. */
export function captureRun(): Promise<ApplicationOptions> {
  return new Promise((resolve) => {
    capture = resolve;
  });
}
