import { isError } from '#conventions';
import { formatOf, JSON_CONTENT, UTF_8 } from '../conversion/content-type.js';
import { envelopeOf } from '../conversion/nest-envelope.js';
import { decodeText } from '../conversion/text.js';
import { AmqpError } from '../errors.js';
import { Message, type MessageHeaders } from '../message.js';
import { Replier } from './replier.js';

/** Nest's `RpcException` says this way what its caller is to get. */
interface Presentable {
  getError?: () => unknown;
  cause?: Presentable;
}

const MASKED = { status: 'error', message: 'Internal server error' };
const ABOUT_THE_REQUEST = ['NO_HANDLER', 'CONVERSION_FAILED', 'VALIDATION_FAILED', 'REJECTED'];

/** Answers a request of Nest's transport in the form that its `ClientProxy` reads, and any other as usual. */
export class NestReplier extends Replier {
  protected override answer(request: Message, result: unknown): Message {
    if (!request.properties.replyTo || !envelopeOf(request)) return super.answer(request, result);
    if (typeof result === 'string' || result instanceof Uint8Array) return packet('response', JSON.stringify(result));
    const { body, properties } = super.answer(request, result);
    const text = decodeText(body, properties);
    const response = formatOf(properties.contentType) === 'json' ? text : JSON.stringify(text);
    return packet('response', response, result instanceof Message ? properties.headers : undefined);
  }

  protected override failure(request: Message, error: unknown): Message {
    if (!envelopeOf(request)) return super.failure(request, error);
    try {
      return packet('err', JSON.stringify(presented(error)));
    } catch {
      // An object that JSON cannot hold must not leave its caller waiting.
      return packet('err', JSON.stringify(MASKED));
    }
  }
}

/** As in Nest, only what was meant for the caller reaches it, since gateways pass these on to browsers. */
function presented(error: unknown): unknown {
  const { getError, cause } = Object(error) as Presentable;
  const given = getError ? getError.call(error) : cause?.getError?.();
  if (typeof given === 'string') return { status: 'error', message: given };
  const meant = given ?? error;
  if (meant instanceof AmqpError && ABOUT_THE_REQUEST.includes(meant.code))
    return { status: 'error', message: meant.message };
  // The client would take an empty one for a success.
  return isError(given) || !given ? MASKED : given;
}

function packet(member: 'response' | 'err', json: string, headers?: MessageHeaders): Message {
  const properties = { headers, contentType: JSON_CONTENT, contentEncoding: UTF_8 };
  return new Message(Buffer.from(`{"${member}":${json},"isDisposed":true}`), properties);
}
