export * from './amounts.js';
export * from './parking.js';
