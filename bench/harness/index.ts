export type { Bench } from './bench.js';
export type { BrokerKind, BrokerOptions, BrokerProcess } from './brokers.js';
export { expectCount, percentile, Tally } from './counting.js';
export type { Figure, Row, Run, Suite } from './suite.js';
export type { Remote } from './worker.js';
