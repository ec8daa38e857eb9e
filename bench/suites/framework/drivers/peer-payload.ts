import { plainToInstance } from 'class-transformer';
import { Order } from '../../shared/order.js';
import type { Settings } from './driver.js';

/** No peer builds instances by itself, so its handler does. */
export function payloadOf(json: unknown, { typed }: Settings): Order {
  return typed ? plainToInstance(Order, json) : (json as Order);
}
