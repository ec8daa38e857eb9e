import type { LaunchOptions } from '../options.js';
import { DatabaseModule } from './database.js';
import { EmbeddedBrokerModule } from './embedded-broker.js';
import type { Module } from './module.js';
import { SignalsModule } from './signals.js';
import { TelemetryModule } from './telemetry.js';

/** The modules of an application. `further` are those of whatever launches it, such as the test kit. */
export function modulesFor(options: LaunchOptions, further: readonly Module[] = []): Module[] {
  const { settings = {}, shutdownHooks = true } = options;
  const env = (settings ? settings.env : undefined) ?? process.env;
  return [
    // First, to be closed last: a signal must not end the process while another module closes.
    ...(shutdownHooks ? [new SignalsModule()] : []),
    ...further,
    // After the others, so that its spans enclose their interceptors.
    new TelemetryModule(options.telemetry),
    new EmbeddedBrokerModule(env.NODE_ENV),
    new DatabaseModule(options.database, env.NODE_ENV, options.databaseStandIn),
  ];
}
