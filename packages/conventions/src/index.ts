export * from './amounts.js';
export * from './clock.js';
export * from './parking.js';
