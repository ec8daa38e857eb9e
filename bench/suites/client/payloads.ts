import { randomBytes } from 'node:crypto';
import { createOrder, Order } from '../shared/order.js';

export interface Sample {
  payload: unknown;
  type: new (...parameters: never[]) => unknown;
  headers?: Record<string, string>;
}

const sequence = <T>(length: number, item: (index: number) => T): T[] =>
  Array.from({ length }, (_, index) => item(index));

/** Each makes a payload whose work grows in step with `size`. */
export const SAMPLES = {
  bytes: (size: number): Sample => ({ payload: randomBytes(size), type: Buffer as never }),
  text: (size: number): Sample => ({ payload: 'Grüße, "Welt"!'.repeat(size / 16), type: String }),
  order: (size: number): Sample => ({ payload: createOrder(1, Math.round(size / 45)), type: Order }),
  numbers: (size: number): Sample => ({ payload: sequence(size, (index) => index * 1.25), type: Array }),
  dates: (size: number): Sample => ({ payload: sequence(size, (id) => ({ id, at: new Date(id) })), type: Array }),
  dictionary: (size: number): Sample => ({
    payload: Object.fromEntries(sequence(size, (index) => [`key-${index}`, index])),
    type: Object,
  }),
  headers: (size: number): Sample => ({
    payload: createOrder(1),
    type: Order,
    headers: Object.fromEntries(sequence(size, (index) => [`header-${index}`, `value-${index}`])),
  }),
};

export type SampleName = keyof typeof SAMPLES;
