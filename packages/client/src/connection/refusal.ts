import { AmqpError, BrokerError, messageOf } from '../errors.js';
import type { Address } from './address.js';

export const CONNECTION_LOST = 'CONNECTION_LOST';
export const UNREACHABLE = 'BROKER_UNREACHABLE';

const CODES: Record<number, string> = {
  403: 'ACCESS_REFUSED',
  404: 'NOT_FOUND',
  405: 'RESOURCE_LOCKED',
  406: 'PRECONDITION_FAILED',
};

/** What the broker said when it closed a channel or a connection, if that is what amqplib's error is about. */
export function refusalIn(error: unknown): BrokerError | undefined {
  const replyCode = (error as { code?: unknown } | undefined)?.code;
  if (typeof replyCode !== 'number') return undefined;
  const text = /with message "(.*)"$/s.exec(messageOf(error))?.[1] ?? messageOf(error);
  return new BrokerError(CODES[replyCode] ?? 'BROKER_REFUSED', replyCode, text, { cause: error });
}

/** Says what the application was doing, in front of the broker's own words. Other errors pass unchanged. */
export function explained(error: unknown, doing: string, cure: string = ''): unknown {
  if (!(error instanceof BrokerError)) return error;
  const message = `Could not ${doing}: ${error.message}.${cure && ` ${cure}`}`;
  return new BrokerError(error.code, error.replyCode, message, { cause: error });
}

const TLS_FAILURE = /^ERR_(TLS|SSL|OSSL)_|CERT|^UNABLE_TO_/;

/** Only a failure with the code `UNREACHABLE` can pass by itself. */
export function connectFailure(error: unknown, { label, username, virtualHost }: Address): AmqpError {
  const text = messageOf(error);
  const failure = (code: string, message: string): AmqpError => new AmqpError(code, message, { cause: error });
  if (/^Handshake terminated by server: 403|^SASL mechanism/.test(text)) {
    return failure(
      'AUTHENTICATION_FAILED',
      `The broker at ${label} refused the login of user "${username}". Check the user name and the password. ${text}`,
    );
  }
  // amqplib keeps the broker's reason to itself here.
  if (text.startsWith('Expected ConnectionOpenOk; got <ConnectionClose')) {
    return failure(
      'VHOST_REFUSED',
      `The broker at ${label} refused the virtual host "${virtualHost}". Create it, or give user "${username}" permissions on it.`,
    );
  }
  if (TLS_FAILURE.test(String((error as { code?: unknown }).code))) {
    return failure('TLS_FAILED', `TLS with ${label} failed: ${text.trim()}. Check the port, and tls.ca, cert and key.`);
  }
  return failure(UNREACHABLE, `${label}: ${text}`);
}
