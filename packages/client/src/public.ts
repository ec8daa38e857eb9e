export type { ParkedGroup } from '#conventions';
export { BatchingRabbitTemplate } from './batching-template.js';
export type { QueueInfo } from './connection/channel.js';
export type { ConnectionStatus } from './connection/link.js';
export { ConnectionFactory } from './connection-factory.js';
export {
  Contract,
  type ContractOptions,
  contract,
  type PayloadInputOf,
  type PayloadOf,
  type ReplyInputOf,
  type ReplyOf,
  type RequestContract,
} from './contract/contract.js';
export { type Compression, type MessageConverter, MessageType, type PayloadType } from './conversion/index.js';
export type { NestPattern } from './conversion/nest-envelope.js';
export {
  AmqpError,
  AmqpRejectAndDontRequeueError,
  BrokerError,
  ConversionError,
  ImmediateAcknowledgeAmqpError,
  ImmediateRequeueAmqpError,
  RemoteError,
  RetryAfterError,
  ValidationError,
} from './errors.js';
export type { BreakerState, ConnectionEvent, MessageFailureEvent, RabbitEventMap, RabbitEvents } from './events.js';
export type { HandleContext, RabbitInterceptor, SendContext } from './interceptor.js';
export { Acknowledgment } from './listener/acknowledgment.js';
export type { Handler, HandlerParameter, ListenerEndpoint } from './listener/endpoint.js';
export type { ListenerStatus } from './listener/status.js';
export { ListenerContainer } from './listener-container.js';
export { consoleLogger, type Logger, type LogLevel } from './logger.js';
export { Message, type MessageHeaders, type MessagePostProcessor, MessageProperties } from './message.js';
export type {
  AckMode,
  BatchingOptions,
  BatchOptions,
  BreakerOptions,
  ClientOptions,
  InboxOptions,
  ListenerDefaults,
  ListenerOptions,
  RateLimitOptions,
  RetryOptions,
  TemplateOptions,
} from './options/types.js';
export type { ParkedMessage, ParkedOptions, ReplayOptions } from './parking/parked-options.js';
export { RabbitAdmin } from './rabbit-admin.js';
export { RabbitTemplate } from './rabbit-template.js';
export { RepublishMessageRecoverer } from './republish-recoverer.js';
export type {
  ListenerStage,
  MessageRecoverer,
  Outcome,
  RabbitListenerErrorHandler,
  StageContext,
} from './strategies.js';
export type { Clock } from './support/time.js';
export { AmqpTemplate } from './template/amqp-template.js';
export type { ConvertOptions, ReceiveOptions, RequestOptions, SendOptions } from './template/send-options.js';
export { Binding, type BindingOptions } from './topology/binding.js';
export { BindingBuilder } from './topology/binding-builder.js';
export { type Declarable, Declarables } from './topology/declarable.js';
export {
  CustomExchange,
  DirectExchange,
  Exchange,
  type ExchangeOptions,
  FanoutExchange,
  HeadersExchange,
  TopicExchange,
} from './topology/exchange.js';
export { ExchangeBuilder } from './topology/exchange-builder.js';
export { AnonymousQueue, Queue, type QueueOptions } from './topology/queue.js';
export { QueueBuilder } from './topology/queue-builder.js';
