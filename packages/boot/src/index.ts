/// <reference types="node" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />
import 'reflect-metadata';

export { Exclude, Expose, Transform, Type } from 'class-transformer';
export * from '#client/public';
export {
  Autowired,
  type AutowiredOptions,
  Bean,
  type BeanOptions,
  Component,
  Configuration,
  type Instances,
  PostConstruct,
  PreDestroy,
  Primary,
  Qualifier,
  Service,
  type Token,
  Value,
} from '#context';
export {
  Database,
  type DatabaseHealth,
  type ListOptions,
  Outbox,
  type ParkedSend,
  type QueryResult,
  SagaInstance,
  type Schedule,
  type ScheduleListOptions,
  type ScheduleOptions,
  Scheduler,
  type TransactionOptions,
} from '#database';
export type { DatabaseOptions } from './database/options.js';
export { EvenIfCompleted, Saga, type SagaOptions, SagaTimeout, StartsSaga } from './database/saga.js';
export { Scheduled, type ScheduledOptions } from './database/scheduled.js';
export { Transactional } from './database/transactional.js';
export { InvalidListenerError, InvalidSettingError } from './errors.js';
export {
  Ack,
  type ContractHandlerOptions,
  Header,
  Headers,
  type InlineExchange,
  type InlineQueue,
  OnConnection,
  Payload,
  type PayloadOptions,
  type QueueBinding,
  RabbitHandler,
  type RabbitHandlerOptions,
  RabbitListener,
  type RabbitListenerOptions,
  RawMessage,
  SendTo,
  Signal,
} from './listeners/decorators.js';
export { type ConnectionEndpoints, type EndpointLookup, endpointsOf } from './listeners/endpoints-of.js';
export { ListenerRegistry } from './listeners/registry.js';
export type { Health } from './operations/health.js';
export type { ApplicationOptions, RabbitOptions } from './options.js';
export { RabbitApplication } from './rabbit-application.js';
export { RabbitConnection } from './rabbit-connection.js';
export type { ScanOptions } from './scan.js';
export type { SettingsOptions } from './settings/properties.js';
// These classes take the place of the client's interfaces of the same names.
export {
  ListenerStage,
  Logger,
  MessageConverter,
  MessageRecoverer,
  RabbitInterceptor,
  RabbitListenerErrorHandler,
} from './tokens.js';
