/// <reference types="node" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

export type { Clock } from '#conventions';
export { BrokerStartError } from './bind-port.js';
export { Broker } from './broker.js';
export type { BindingDefinition, ExchangeDefinition } from './model/definitions.js';
export type { ExchangeType, RoutableMessage, Router } from './model/exchanges/exchange-type.js';
export { type Field, type FieldTable, plainTable, plainValue } from './model/fields.js';
export type { Limits } from './model/limits.js';
export type { BrokerLogger } from './model/logger.js';
export type { Message as BrokerMessage } from './model/message.js';
export type { BrokerModel } from './model/model.js';
export type { Properties } from './model/properties.js';
export type { PublishEvent } from './model/taps.js';
export type { BrokerOptions, TlsOptions } from './options.js';
