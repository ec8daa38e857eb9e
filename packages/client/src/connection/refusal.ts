import { AmqpError, BrokerError, messageOf } from '../errors.js';
import type { Address } from './address.js';

export const CONNECTION_LOST = 'CONNECTION_LOST';
export const UNREACHABLE = 'BROKER_UNREACHABLE';

/** The reply code when an operator closed the connection, or the broker is shutting down. */
export const CONNECTION_FORCED = 320;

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
const TLS_CURE = 'Check the port, and tls.ca, cert and key';

/** Only a failure with the code `UNREACHABLE` can pass by itself. */
export function connectFailure(error: unknown, address: Address, byCertificate: boolean): AmqpError {
  const { label, username, virtualHost } = address;
  const code = String((error as { code?: unknown }).code);
  const text = messageOf(error);
  const failure = (kind: string, message: string): AmqpError => new AmqpError(kind, message, { cause: error });
  if (/^Handshake terminated by server: 403|^SASL mechanism/.test(text)) {
    const refused = byCertificate
      ? 'the login by certificate. It needs TLS, the plugin rabbitmq_auth_mechanism_ssl, and a user named as the certificate is'
      : `the login of user "${username}". Check the user name and the password`;
    return failure('AUTHENTICATION_FAILED', `The broker at ${label} refused ${refused}. ${text}`);
  }
  // amqplib keeps the broker's reason to itself here.
  if (text.startsWith('Expected ConnectionOpenOk; got <ConnectionClose')) {
    return failure(
      'VHOST_REFUSED',
      `The broker at ${label} refused the virtual host "${virtualHost}". Create it, or give user "${username}" permissions on it.`,
    );
  }
  if (TLS_FAILURE.test(code)) return failure('TLS_FAILED', `TLS with ${label} failed: ${text.trim()}. ${TLS_CURE}.`);
  // A broker may refuse a client's certificate by hanging up, as one does that is shutting down.
  const hungUp =
    address.tls && (code === 'ECONNRESET' || code === 'EPIPE' || text.startsWith('Socket closed abruptly'));
  return failure(UNREACHABLE, `${label}: ${text}${hungUp ? `. ${TLS_CURE}` : ''}`);
}
