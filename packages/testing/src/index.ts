/// <reference types="node" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />
export { RabbitTestError } from './errors.js';
export type { Faults } from './faults.js';
export type { NestApp, NestBuilder } from './nest.js';
export type { RabbitTestOptions } from './options.js';
export type { Criteria, ErrorMatcher, Expectation } from './query.js';
export { RabbitTest } from './rabbit-test.js';
export type { Failure, Handled, MessageRecord, Parked, Sent } from './records.js';
export type { TestClock } from './test-clock.js';
