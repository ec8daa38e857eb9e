import { Injectable, UseFilters, UseInterceptors } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { catchError, map, of, retry, Subject, take, takeUntil, throwIfEmpty } from 'rxjs';
import { Acknowledgment, RabbitListener } from 'springhare';
import { expect, test } from 'vitest';
import { ask, fail, listener, Order, QUEUE, send, start } from './support.js';

const piping = (...operators) => ({ intercept: (_, next) => next.handle().pipe(...operators) });
const excuse = catchError(() => of('excused'));
const ended = new Subject();
const TRANSACTED = { transacted: true, retry: { maxAttempts: 1 } };

@Injectable()
class Ledger {
  entries = [];
  @RabbitListener({ queuesToDeclare: 'ledger' }) take(entry: string) {
    this.entries.push(entry);
  }
}

async function entriesAfter(handle, decorator) {
  const book = (rabbit) => (entry) => rabbit.convertAndSend('', 'ledger', entry);
  const rabbit = await start([Ledger, listener((_, template) => handle(book(template)), [decorator], TRANSACTED)]);
  rabbit.allowFailures();
  await send(rabbit);
  await rabbit.idle();
  return { entries: rabbit.get(Ledger).entries, parked: rabbit.parked().length };
}

test.each([
  ['a filter', UseFilters({ catch: () => 'excused' })],
  ['an interceptor', UseInterceptors(piping(excuse))],
])('what a failed call has sent stays unsent when %s forgives it', async (_, decorator) => {
  expect(await entriesAfter((book) => book('debit').then(fail), decorator)).toEqual({ entries: [], parked: 0 });
});

test.each([
  ['and fails', []],
  ['and forgives', [excuse]],
  ['and forgives once it has ended', [catchError(() => ended.pipe(take(1)))]],
])('a transaction fails if an interceptor stops waiting for its call %s', async (_, more) => {
  const timeUp = new Subject();
  let hasEnded = false;
  const handle = async (book) => {
    await book('debit');
    timeUp.next();
    await new Promise((resolve) => setImmediate(resolve));
    await book('credit');
    hasEnded = true;
    setImmediate(() => ended.next('excused'));
  };
  const decorator = UseInterceptors(piping(takeUntil(timeUp), throwIfEmpty(), ...more));
  expect(await entriesAfter(handle, decorator)).toEqual({ entries: [], parked: 1 });
  expect(hasEnded).toBe(true);
});

test('without a transaction, an interceptor may answer in place of a slow handler', async () => {
  const timeUp = new Subject();
  const handle = async () => {
    timeUp.next();
    await new Promise((resolve) => setImmediate(resolve));
  };
  const decorator = UseInterceptors(piping(takeUntil(timeUp), throwIfEmpty(), excuse));
  expect(await ask(await start([listener(handle, [decorator])]))).toBe('excused');
});

test('of a call that an interceptor repeats, only the last counts', async () => {
  let calls = 0;
  const decorator = UseInterceptors(piping(retry(1)), piping(map(() => calls === 1 && fail())));
  expect(await entriesAfter((book) => book(`debit ${++calls}`), decorator)).toEqual({
    entries: ['debit 2'],
    parked: 0,
  });
});

test('a global interceptor that turns failures into bodies answers requests, and loses no message', async () => {
  const rabbit = await start([listener(fail, [], TRANSACTED), { provide: APP_INTERCEPTOR, useValue: piping(excuse) }]);
  expect(await ask(rabbit)).toBe('excused');
  await send(rabbit);
  await rabbit.expectParked({ error: 'out of stock' });
});

test('under manual acks, a message that a filter has handled is acknowledged', async () => {
  const taken = [];
  @Injectable()
  class Listener {
    @UseFilters({ catch: () => 'excused' })
    @RabbitListener({ ...QUEUE, ackMode: 'manual', prefetch: 1 })
    take(order: Order, _acknowledgment: Acknowledgment) {
      taken.push(order.id);
      fail();
    }
  }
  const rabbit = await start([Listener]);
  for (const id of [1, 2]) await send(rabbit, new Order(id));
  await expect.poll(() => taken).toEqual([1, 2]);
});
