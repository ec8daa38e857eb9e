import { inspect } from 'node:util';
import { messageOf } from '#client';
import type { Failure, Handled, MessageRecord, Parked, Sent } from './records.js';

const LONGEST_VALUE = 160;

export function show(value: unknown): string {
  const text = inspect(value, { breakLength: Number.POSITIVE_INFINITY, compact: true, maxArrayLength: 10 });
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

function subjectOf({ payload, message }: MessageRecord): string {
  return payload === undefined ? `a message of ${message.body.length} bytes` : show(payload);
}

function fateOf({ state, exchange, queues, delay, error }: Sent): string {
  switch (state) {
    case 'pending':
      return ', and is not confirmed yet';
    case 'delayed':
      return `, and waits for its delay of ${delay} ms: advance the clock`;
    case 'unroutable':
      return exchange === '' ? ', which does not exist' : ', which matched no binding';
    case 'rolled-back':
      return ', in a transaction that was rolled back';
    case 'failed':
      return `, which failed: ${messageOf(error)}`;
    case 'routed':
      return exchange === '' || queues.length === 0 ? '' : `, and reached "${queues.join('", "')}"`;
  }
}

export function tellSent(sent: Sent): string {
  const { exchange, routingKey } = sent;
  const target = exchange === '' ? `the queue "${routingKey}"` : `"${exchange}" with key "${routingKey}"`;
  return `${subjectOf(sent)} was sent to ${target}${fateOf(sent)}`;
}

export function tellHandled(handled: Handled): string {
  return `${subjectOf(handled)} from "${handled.queue}" was handled by ${handled.handler}`;
}

export function tellFailure(failure: Failure): string {
  const { handler, queue, attempt, error } = failure;
  return `${handler} failed attempt ${attempt} on ${subjectOf(failure)} from "${queue}": ${messageOf(error)}`;
}

export function tellParked(parked: Parked): string {
  const { queue, destination, error } = parked;
  const where = destination === undefined ? 'went to the recoverer' : `was parked in "${destination}"`;
  return `${subjectOf(parked)} from "${queue}" ${where}: ${messageOf(error)}`;
}
