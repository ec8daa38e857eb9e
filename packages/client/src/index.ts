// The rest is for Springhare's other packages.
export { addressesOf } from './connection/address.js';
export type { Channel } from './connection/channel.js';
export { contractNameIn, isOnRouteOf } from './contract/labels.js';
export { isSchema, typeAndSchemaOf, type Unboxed } from './contract/shape.js';
export { readHeaderAs } from './conversion/header.js';
export { typeIdOf } from './conversion/index.js';
export { ClassPlan } from './conversion/json/class-plan.js';
export { TYPE_ID, VERSION_HEADER } from './conversion/type-headers.js';
export { DelayTopology } from './delay/delay-topology.js';
export { hasCode, messageOf } from './errors.js';
export type { RunningListener } from './listener/running-listeners.js';
export { TopicPattern } from './listener/topic-pattern.js';
export type { LogMethod } from './logger.js';
export * as optionKinds from './options/kinds.js';
export {
  invalidOption,
  readOption,
  refuseUnknownKeys,
  resolveClientOptions,
} from './options/resolve.js';
export { CLIENT_SCHEMA, LISTENER_SCHEMA, type OptionSchema, OptionSpec } from './options/schema.js';
export type { ClientSettings } from './options/types.js';
export { parkingQueue, parkingQueueName } from './parking/parking-queue.js';
export * from './public.js';
export { DIRECT_REPLY_TO, parseReplyAddress } from './replying/address.js';
export { within } from './support/time.js';
export type { WorkKind } from './support/work-tracker.js';
export { HeadersConfigurer, RoutingKeyConfigurer } from './topology/binding-builder.js';
export { DELAYED_TYPE, DELAYED_TYPE_ARGUMENT } from './topology/exchange.js';
export { ANONYMOUS_PREFIX } from './topology/queue.js';
