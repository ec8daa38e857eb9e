import type { ConnectionStatus } from '../connection/link.js';
import { explained } from '../connection/refusal.js';
import type { Publication } from '../connection/wire.js';
import { AmqpError, type BrokerError } from '../errors.js';

export const UNROUTABLE = 'UNROUTABLE';

type Destination = Pick<Publication, 'exchange' | 'routingKey'>;

export function describeDestination({ exchange, routingKey }: Destination): string {
  return exchange === '' ? `queue "${routingKey}"` : `exchange "${exchange}" with key "${routingKey}"`;
}

export function unroutableError(destination: Destination): AmqpError {
  const reason =
    destination.exchange === '' ? 'there is no such queue. Declare it' : 'it matched no binding. Bind a queue';
  return new AmqpError(
    UNROUTABLE,
    `The message to ${describeDestination(destination)} was unroutable: ${reason}, or send with mandatory: false.`,
  );
}

export function nackedError(destination: Destination): AmqpError {
  return new AmqpError(
    'NACKED',
    `The broker nacked the message to ${describeDestination(destination)}. A queue may be full or unavailable.`,
  );
}

export function refusedError(destination: Destination, refusal: BrokerError, wentBefore: boolean): unknown {
  const cure = refusal.replyCode === 404 ? 'Declare the exchange, or check its name.' : '';
  const fate = wentBefore ? 'An earlier try was never confirmed, and may have arrived.' : '';
  return explained(refusal, `send to ${describeDestination(destination)}`, `${cure} ${fate}`.trim());
}

export function timeoutError(
  destination: Destination,
  written: boolean,
  status: ConnectionStatus,
  timeout: number,
): AmqpError {
  const what = `The message to ${describeDestination(destination)} was not confirmed within ${timeout} ms`;
  const fate = written ? 'It may still arrive.' : 'It was not sent.';
  if (status.state === 'blocked') {
    return new AmqpError('BLOCKED', `${what}: the broker has blocked publishers (${status.reason}). ${fate}`);
  }
  const reason = status.state === 'connected' ? '' : `: there is no connection (${status.reason ?? status.state})`;
  return new AmqpError('SEND_TIMEOUT', `${what}${reason}. ${fate}`);
}
