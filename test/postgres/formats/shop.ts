// The application that wrote the dump, and that opens it again. Its names are in the dump, so they must stay.
import {
  type Clock,
  contract,
  Payload,
  RabbitHandler,
  RabbitListener,
  Saga,
  SagaInstance,
  SagaTimeout,
  Scheduled,
  StartsSaga,
} from 'springhare';
import { z } from 'zod';

export const MINUTE = 60_000;
export const WRITTEN_AT = Date.parse('2026-01-01T12:00:00Z');

/** A clock that runs on from `time`. */
export function clockFrom(time: number): Clock {
  const offset = time - Date.now();
  return {
    now: () => Date.now() + offset,
    schedule(delay, task) {
      const timer = setTimeout(task, delay);
      return () => clearTimeout(timer);
    },
    movesBroker: false,
  };
}

const event = (name: string) =>
  contract({ name, exchange: 'orders', routingKey: name, payload: z.object({ id: z.string() }) });
export const [Placed, Paid, Noted] = [event('placed'), event('paid'), event('noted')];

export const BYTES = Buffer.from([0, 1, 39, 92, 128, 255]);
export const HEADERS = { text: `é '"\\ \u0000`, bytes: BYTES, large: 2 ** 40, nested: { list: [1, null], $odd: true } };
export const STATE = {
  placedAt: new Date(WRITTEN_AT),
  cents: 2n ** 64n,
  lines: new Map([['tea', 2]]),
  tags: new Set(['gift']),
  limit: Number.POSITIVE_INFINITY,
  signature: BYTES,
};

/** Each handler adds what it was called with to `calls`. */
export function shop(calls: unknown[][]): object[] {
  @Saga({ name: 'Fulfilment', queuesToDeclare: 'fulfilment', key: ({ id }) => id })
  class Fulfilment {
    @StartsSaga()
    @RabbitHandler(Placed)
    placed(_: { id: string }, saga: SagaInstance): void {
      Object.assign(saga.state, STATE);
      saga.startTimeout('expire', 30 * MINUTE);
      calls.push(['placed', saga.key]);
    }

    @RabbitHandler(Paid)
    paid(_: { id: string }, saga: SagaInstance): void {
      saga.complete();
      calls.push(['paid', saga.key, saga.state]);
    }

    @SagaTimeout()
    expire(saga: SagaInstance): void {
      calls.push(['expire', saga.key, saga.state]);
    }
  }

  class Office {
    @RabbitListener({ queuesToDeclare: 'charges', inbox: true })
    charge(@Payload(Object) { id }: { id: string }): void {
      calls.push(['charge', id]);
    }

    @RabbitListener({ queuesToDeclare: 'notes' })
    @RabbitHandler(Noted)
    note({ id }: { id: string }): void {
      calls.push(['note', id]);
    }

    @Scheduled({ name: 'nightly', cron: '0 0 2 * * *', zone: 'Europe/Berlin' })
    nightly(at: Date): void {
      calls.push(['nightly', at]);
    }
  }
  return [Fulfilment, Office];
}
