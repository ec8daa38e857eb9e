export * from './amounts.js';
export * from './clock.js';
export * from './kept-delays.js';
export * from './logger.js';
export * from './parking.js';
export * from './printable.js';
export * from './properties.js';
