/// <reference types="node" preserve="true" />

export type { MessageRequest } from './handlers/scope.js';
export { RabbitHealthIndicator, type RabbitHealthResult } from './health-indicator.js';
export { type SpringhareAsyncOptions, SpringhareModule } from './module.js';
export type { SpringhareOptions } from './options.js';
export { getRabbitToken, InjectRabbit } from './tokens.js';
