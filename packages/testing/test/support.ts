import { RabbitHandler, RabbitListener, RabbitTemplate } from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { onTestFinished } from 'vitest';

export class Order {
  constructor(readonly id: number) {}
}

/** A listener on a queue of its own. `handle` also gets the template. */
export function listener(queue, handle, options = {}) {
  @RabbitListener({ id: queue, queuesToDeclare: queue, ...options })
  class Listener {
    constructor(private readonly template: RabbitTemplate) {}

    @RabbitHandler()
    handle(payload: unknown) {
      return handle(payload, this.template);
    }
  }
  return Object.defineProperty(Listener, 'name', { value: queue });
}

export async function start(components, options = {}) {
  const rabbit = await RabbitTest.start({ components, timeout: 20_000, ...options });
  onTestFinished(() => rabbit.close());
  return rabbit;
}

export const ignore = () => {};

export function fail(): never {
  throw new Error('out of stock');
}

export const rejection = (promise: Promise<unknown>) =>
  promise.then(
    () => Promise.reject(new Error('It did not reject')),
    (error) => error,
  );
