import { preconditionFailed, ReplyError } from '../errors.js';
import type { Exchange } from '../exchange.js';
import type { Field } from '../fields.js';
import type { Message } from '../message.js';
import type { Properties } from '../properties.js';
import { LONGEST_TTL } from '../queue/arguments.js';
import { REPLY_TO } from '../routing.js';
import type { Channel } from './channel.js';

export function messageTooLarge(size: number, limit: number): ReplyError {
  return preconditionFailed(`message size ${size} is larger than configured max size ${limit}`);
}

/** What a publish must pass before it is routed. It remembers the last exchange, since the next is mostly the same. */
export class PublishChecks {
  private exchange: Exchange | undefined = undefined;
  private accessVersion = 0;
  private checkTopic: ((routingKey: string) => void) | undefined = undefined;

  constructor(private readonly channel: Channel) {}

  exchangeFor(message: Message): Exchange {
    const { session } = this.channel;
    const { limits, accessVersion } = session.model;
    if (message.bodySize > limits.maxMessageSize) throw messageTooLarge(message.bodySize, limits.maxMessageSize);
    const last = this.exchange;
    if (last?.name === message.exchange && !last.deleted && accessVersion === this.accessVersion) return last;

    session.require('write', 'exchange', message.exchange);
    const exchange = session.vhost.exchange(message.exchange);
    if (exchange.definition.internal) throw new ReplyError('ACCESS_REFUSED', `cannot publish to internal ${exchange}`);
    this.exchange = exchange;
    this.accessVersion = accessVersion;
    this.checkTopic = session.topicCheck('write', exchange);
    return exchange;
  }

  /** Returns the message as it is to be routed to the exchange that `exchangeFor` just gave. */
  admit(published: Message): Message {
    const message = published.needsChecks ? this.checkProperties(published) : published;
    if (this.checkTopic) for (const key of [message.routingKey, ...message.extraKeys]) this.checkTopic(key);
    return message;
  }

  private checkProperties(published: Message): Message {
    const { session, replyConsumer } = this.channel;
    const { replyTo, expiration, userId } = published.properties;
    if (replyTo === REPLY_TO && !replyConsumer) throw preconditionFailed('fast reply consumer does not exist');
    if (expiration !== undefined) checkExpiration(expiration);
    const message = withCopies(replyTo === REPLY_TO ? published.with({ replyTo: replyConsumer?.name }) : published);
    if (userId !== undefined && userId !== session.user && !session.model.access.hasTag(session.user, 'impersonator')) {
      throw preconditionFailed(`user_id property set to '${userId}' but authenticated user was '${session.user}'`);
    }
    return message;
  }
}

/** Takes the extra routing keys from `CC` and `BCC`, and removes `BCC`. */
export function withCopies(published: Message): Message {
  const { headers } = published;
  if (!headers.has('CC') && !headers.has('BCC')) return published;
  const extraKeys = [...keysIn('CC', headers.get('CC')), ...keysIn('BCC', headers.get('BCC'))];
  const changes: Properties = { headers: new Map([...headers].filter(([name]) => name !== 'BCC')) };
  const message = headers.has('BCC') ? published.with(changes) : published;
  message.extraKeys = extraKeys;
  return message;
}

function keysIn(header: string, field: Field | undefined): string[] {
  if (!field) return [];
  if (field.type === 'array') return field.value.flatMap((key) => (key.type === 'longstr' ? [key.value] : []));
  const problem = `{unacceptable_type_in_header,"${header}",${field.type}}`;
  throw preconditionFailed(`invalid message: ${problem}`);
}

function checkExpiration(expiration: string): void {
  const [, digits, rest] = /^([+-]?\d+)?(.*)$/s.exec(expiration) as RegExpExecArray;
  const value = Number(digits);
  let problem: string | undefined;
  if (!digits) problem = 'no_integer';
  else if (rest) problem = `{leftover_string,"${rest}"}`;
  else if (value < 0) problem = `{value_negative,${BigInt(digits)}}`;
  else if (value > LONGEST_TTL) problem = `{value_too_large,${BigInt(digits)}}`;
  if (problem) throw preconditionFailed(`invalid expiration '${expiration}': ${problem}`);
}
