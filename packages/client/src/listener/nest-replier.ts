import { formatOf, JSON_CONTENT, UTF_8 } from '../conversion/content-type.js';
import { envelopeOf } from '../conversion/nest-envelope.js';
import { decodeText } from '../conversion/text.js';
import { Message } from '../message.js';
import { Replier } from './replier.js';

/** Nest's `RpcException` says this way what its caller is to get. */
interface Presentable {
  getError?: () => unknown;
  cause?: Presentable;
}

/** Answers a request of Nest's transport in the form that its `ClientProxy` reads, and any other as usual. */
export class NestReplier extends Replier {
  protected override answer(request: Message, result: unknown): Message {
    if (!request.properties.replyTo || !envelopeOf(request)) return super.answer(request, result);
    if (typeof result === 'string' || result instanceof Uint8Array) return packet('response', JSON.stringify(result));
    const { body, properties } = super.answer(request, result);
    const text = decodeText(body, properties);
    const response = formatOf(properties.contentType) === 'json' ? text : JSON.stringify(text);
    return packet('response', response, result instanceof Message ? properties : undefined);
  }

  protected override failure(request: Message, error: unknown): Message {
    const usual = super.failure(request, error);
    if (!envelopeOf(request)) return usual;
    const { getError, cause } = Object(error) as Presentable;
    const given = getError ? getError.call(error) : cause?.getError?.();
    const isOwn = typeof given === 'object' && given !== null && !(given instanceof Error);
    const err = isOwn ? given : { status: 'error', message: usual.body.toString() };
    return packet('err', JSON.stringify(err), usual.properties);
  }
}

function packet(member: 'response' | 'err', json: string, like?: Message['properties']): Message {
  const properties = { headers: like?.headers, contentType: JSON_CONTENT, contentEncoding: UTF_8 };
  return new Message(Buffer.from(`{"${member}":${json},"isDisposed":true}`), properties);
}
