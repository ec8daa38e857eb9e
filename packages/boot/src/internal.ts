// For Springhare's test kit, Nest module and command line.

export { postgresUrl } from './database/options.js';
export { sagaTimeoutsOf } from './database/saga.js';
export { toAsyncApi } from './documents/asyncapi.js';
export { type LastingTopology, lastingTopologyOf, toDefinitions } from './documents/definitions.js';
export { type Description, describeApplication } from './documents/describe.js';
export * from './index.js';
export { NEST_ENHANCERS, NEST_PARAMETERS, nestEnhancerOn } from './listeners/nest-decorators.js';
export type { DatabaseStandIn } from './modules/database.js';
export type { Module } from './modules/module.js';
export type { LaunchOptions } from './options.js';
export { APPLICATION_OPTIONS } from './options.js';
export { LAUNCH_ADAPTER, type LaunchAdapter, type OuterContainer, type UnboundHandler } from './outer-container.js';
export { captureRun, Launch, launch } from './rabbit-application.js';
export { componentsIn } from './scan.js';
export { loadSettings } from './settings/index.js';
