// The rest is for Springhare's other packages.
export { addressesOf } from './connection/address.js';
export type { Channel } from './connection/channel.js';
export type { Connection } from './connection/connection.js';
export { type Publication, toFields } from './connection/wire.js';
export { contractNameIn, isOnRouteOf } from './contract/labels.js';
export { isSchema, typeAndSchemaOf, type Unboxed } from './contract/shape.js';
export { readHeaderAs } from './conversion/header.js';
export { typeIdOf } from './conversion/index.js';
export { ClassPlan } from './conversion/json/class-plan.js';
export { routingKeyOf } from './conversion/nest-envelope.js';
export { isUserClass } from './conversion/payload-type.js';
export { TYPE_ID, VERSION_HEADER } from './conversion/type-headers.js';
export { declare } from './declaration/declare.js';
export { inOrder } from './declaration/in-order.js';
export { DelayTopology, TARGET_HEADER } from './delay/delay-topology.js';
export { readDelay } from './delay/delayer.js';
export { hasCode, messageOf, needsDatabase } from './errors.js';
export { parametersOf } from './listener/endpoint.js';
export type { RunningListener } from './listener/running-listeners.js';
export type { LogMethod } from './logger.js';
export { keepWireForm, removeReturnCounts, wireFormOf } from './message.js';
export * as optionKinds from './options/kinds.js';
export {
  invalidOption,
  readOption,
  refuseUnknownKeys,
  resolveClientOptions,
} from './options/resolve.js';
export { CLIENT_SCHEMA, LISTENER_SCHEMA, type OptionSchema, OptionSpec } from './options/schema.js';
export { type ClientSettings, ISOLATIONS, type Isolation } from './options/types.js';
export { fingerprintOf, onlyThose } from './parking/fingerprint.js';
export { movedCopyOf } from './parking/moved-copy.js';
export { parkingQueue, parkingQueueName } from './parking/parking-queue.js';
export { isQuorumQueue } from './parking/queue-type.js';
export { takeBatch } from './parking/read-ahead.js';
export { DEFAULT_LIMIT as DEFAULT_DELIVERY_LIMIT } from './parking/returns.js';
export * from './public.js';
export { DIRECT_REPLY_TO, parseReplyAddress } from './replying/address.js';
export { Publisher } from './sending/publisher.js';
export { PendingSends, Send } from './sending/send.js';
export { describeDestination } from './sending/send-errors.js';
export type { Sender } from './sending/sender.js';
export { Activity } from './support/activity.js';
export { andThen, type Eventually, ignore, isPromise } from './support/async.js';
export { keyText } from './support/key-text.js';
export {
  type Backoff,
  backoffInterval,
  type Clock,
  LONGEST_TIMER,
  pause,
  systemClock,
  within,
} from './support/time.js';
export type { WorkKind } from './support/work-tracker.js';
export { refusePromise, type Settled } from './template/settled.js';
export { HeadersConfigurer, RoutingKeyConfigurer } from './topology/binding-builder.js';
export { MAX_NAME_BYTES } from './topology/declarable.js';
export { DELAYED_TYPE, DELAYED_TYPE_ARGUMENT } from './topology/exchange.js';
export { ANONYMOUS_PREFIX } from './topology/queue.js';
export type { ListenerDatabase } from './transaction/listener-database.js';
export { type HeldSend, UnitOfWork, UnitsOfWork } from './transaction/unit-of-work.js';
