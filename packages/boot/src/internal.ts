// For Springhare's test kit and command line.

export { postgresUrl } from './database/options.js';
export { toAsyncApi } from './documents/asyncapi.js';
export { toDefinitions } from './documents/definitions.js';
export { type Description, describeApplication } from './documents/describe.js';
export * from './index.js';
export type { DatabaseStandIn } from './modules/database.js';
export type { Module } from './modules/module.js';
export type { LaunchOptions } from './options.js';
export { captureRun, launch } from './rabbit-application.js';
export { componentsIn } from './scan.js';
export { loadSettings } from './settings/index.js';
