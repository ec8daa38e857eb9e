import { DELAY_HEADER, headerNumber, Message, type MessageHeaders, type MessageProperties } from '../message.js';
import type { DestinationKey } from '../topology/declarable.js';
import { LADDER_HEADER, levelHeader, TARGET_HEADER } from './ladder-topology.js';

/** What a message carries through the ladder, to arrive as it was sent. A stored format: see docs/delay.md. */
export interface Envelope {
  /** The name of the ladder. */
  ladder: string;
  /** The exchange that it was sent to. */
  exchange: string;
  delay?: number;
  /** It would end the wait at a level early. */
  expiration?: number;
  /** Earlier dead-lettering headers, which RabbitMQ would mix with the ladder's or take for a cycle. */
  deaths?: MessageHeaders;
  /** On a retry: the failed attempts so far, and the queue where they failed. */
  attempts?: number;
  queue?: string;
}

const DEATHS = 'x-death';
const DEATH_SUMMARIES = ['x-first-death-', 'x-last-death-'] as const;
const DEATH_FACTS = ['queue', 'reason', 'exchange'] as const;
const DEATH_HEADERS = [DEATHS, ...DEATH_SUMMARIES.flatMap((start) => DEATH_FACTS.map((fact) => start + fact))];

export function seal(message: Message, levels: readonly number[], target: DestinationKey, envelope: Envelope): Message {
  const properties = message.properties.clone().removeHeader(DELAY_HEADER);
  const { headers } = properties;
  const sealed = { ...envelope, expiration: properties.expiration };
  properties.expiration = undefined;
  for (const name of DEATH_HEADERS) {
    if (headers[name] === undefined) continue;
    sealed.deaths = { ...sealed.deaths, [name]: headers[name] };
    delete headers[name];
  }
  for (const level of levels) headers[levelHeader(level)] = true;
  headers[TARGET_HEADER] = target;
  headers[LADDER_HEADER] = sealed;
  return new Message(message.body, properties);
}

/** Removes every trace of the ladder. The message may have been dead-lettered since, and that record stays. */
export function unseal(properties: MessageProperties): void {
  const envelope = properties.headers[LADDER_HEADER] as Envelope | null;
  if (typeof envelope?.ladder !== 'string') return;
  const inLadder = (name: unknown): boolean => typeof name === 'string' && name.startsWith(`${envelope.ladder}.`);
  const deaths = deathHeaders(properties.headers, envelope.deaths ?? {}, inLadder);
  const kept = Object.entries(properties.headers).filter(
    ([name]) => !name.startsWith(LADDER_HEADER) && !DEATH_HEADERS.includes(name),
  );
  properties.headers = { ...Object.fromEntries(kept), ...deaths };
  if (inLadder(properties.receivedExchange)) {
    properties.receivedExchange = envelope.exchange;
    properties.expiration = envelope.expiration;
  }
  properties.receivedDelay = envelope.delay;
  if (envelope.queue === properties.consumerQueue) properties.retryCount = headerNumber(envelope.attempts);
}

function deathHeaders(
  headers: MessageHeaders,
  earlier: MessageHeaders,
  inLadder: (name: unknown) => boolean,
): MessageHeaders {
  const list = (value: unknown): MessageHeaders[] => (Array.isArray(value) ? value.filter(Boolean) : []);
  const later = list(headers[DEATHS]).filter((death) => !inLadder(death.queue));
  if (later.length === 0) return earlier;
  const summary = (start: string, death: MessageHeaders | undefined): MessageHeaders =>
    Object.fromEntries(DEATH_FACTS.map((fact) => [start + fact, death?.[fact]]));
  return {
    ...summary(DEATH_SUMMARIES[0], later.at(-1)),
    ...earlier,
    ...summary(DEATH_SUMMARIES[1], later[0]),
    [DEATHS]: [...later, ...list(earlier[DEATHS])],
  };
}
