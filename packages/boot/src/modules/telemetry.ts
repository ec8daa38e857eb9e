import type { RabbitInterceptor } from '#client';
import type { RabbitOptions } from '../options.js';
import type { Module } from './module.js';

/** Where OpenTelemetry's API keeps the registered SDK, for all copies of itself. */
const OPENTELEMETRY = Symbol.for('opentelemetry.js.api.1');

export function wantsTelemetry(option: boolean | undefined): boolean {
  const registered: { trace?: unknown; metrics?: unknown } | undefined = Reflect.get(globalThis, OPENTELEMETRY);
  return Boolean(option ?? registered?.trace ?? registered?.metrics);
}

/** Puts OpenTelemetry's spans and metrics around every connection's sends and handlers. */
export class TelemetryModule implements Module {
  readonly name = 'telemetry';
  private interceptor: RabbitInterceptor | undefined;

  async configure(options: RabbitOptions): Promise<RabbitOptions> {
    const { TelemetryInterceptor } = await import('./telemetry-interceptor.js');
    this.interceptor ??= new TelemetryInterceptor();
    return { ...options, interceptors: [this.interceptor, ...(options.interceptors ?? [])] };
  }
}
