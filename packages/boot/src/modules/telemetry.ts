import type { RabbitInterceptor } from '#client';
import type { ConnectionSetup, Module } from './module.js';

/** Where OpenTelemetry's API keeps the registered SDK, for all copies of itself. */
const OPENTELEMETRY = Symbol.for('opentelemetry.js.api.1');

function wantsTelemetry(option: boolean | undefined): boolean {
  const registered: { trace?: unknown; metrics?: unknown } | undefined = Reflect.get(globalThis, OPENTELEMETRY);
  return Boolean(option ?? registered?.trace ?? registered?.metrics);
}

/** Puts OpenTelemetry's spans and metrics around every connection's sends and handlers. */
export class TelemetryModule implements Module {
  readonly name = 'telemetry';
  private interceptor: RabbitInterceptor | undefined;

  constructor(private readonly option: boolean | undefined) {}

  /** No earlier, since a scanned file or a component may register the SDK. */
  async beforeConnect(setup: ConnectionSetup): Promise<ConnectionSetup> {
    if (!wantsTelemetry(this.option)) return setup;
    const { TelemetryInterceptor } = await import('./telemetry-interceptor.js');
    this.interceptor ??= new TelemetryInterceptor();
    const { options } = setup;
    return { ...setup, options: { ...options, interceptors: [this.interceptor, ...(options.interceptors ?? [])] } };
  }
}
