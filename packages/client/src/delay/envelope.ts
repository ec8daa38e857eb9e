import { ENVELOPE_HEADER } from '#conventions';
import { DELAY_HEADER, headerNumber, Message, type MessageHeaders, type MessageProperties } from '../message.js';

/** What a delayed message carries, to arrive as it was sent. A stored format: see docs/internals/delay.md. */
export interface Envelope {
  /** The prefix of the queues that it waits in. */
  ladder: string;
  /** Where it was sent. A policy's `dead-letter-routing-key` replaces its key on the way. */
  exchange: string;
  routingKey?: string;
  /** Milliseconds since 1970, to be rounded up. */
  due?: number;
  /** A full queue has refused it. */
  refused?: boolean;
  delay?: number;
  /** The first would end a wait early, and the second would overtake in a queue that expires only at its head. */
  expiration?: number;
  priority?: number;
  /** The broker removes this header, and remembers its keys only for its own routing. */
  bcc?: unknown;
  /** Earlier dead-lettering headers, which RabbitMQ would mix with the ladder's or take for a cycle. */
  deaths?: MessageHeaders;
  /** On a retry of format 1: the failed attempts so far, and the queue where they failed. */
  attempts?: number;
  queue?: string;
}

export const DEATHS = 'x-death';
const DEATH_SUMMARIES = ['x-first-death-', 'x-last-death-'] as const;
const DEATH_FACTS = ['queue', 'reason', 'exchange'] as const;
const DEATH_HEADERS = new Set([DEATHS, ...DEATH_SUMMARIES.flatMap((start) => DEATH_FACTS.map((fact) => start + fact))]);

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const number = (value: unknown): number | undefined =>
  value !== undefined && Number.isFinite(headerNumber(value)) ? headerNumber(value) : undefined;
const tables = (value: unknown): MessageHeaders[] => (Array.isArray(value) ? value.filter(Boolean) : []);

/** `route` holds the headers that the ladder's exchanges go by. `envelope` is completed, and becomes part of the message. */
export function seal(message: Message, route: MessageHeaders, envelope: Envelope): Message {
  const properties = message.properties.clone();
  const kept: [string, unknown][] = [];
  for (const [name, value] of Object.entries(properties.headers)) {
    if (name === 'BCC') envelope.bcc = value;
    if (DEATH_HEADERS.has(name)) envelope.deaths = { ...envelope.deaths, [name]: value };
    else if (name !== DELAY_HEADER && !name.startsWith(ENVELOPE_HEADER)) kept.push([name, value]);
  }
  if (properties.expiration !== undefined) envelope.expiration = properties.expiration;
  if (properties.priority !== undefined) envelope.priority = properties.priority;
  properties.expiration = properties.priority = undefined;
  properties.headers = Object.assign(Object.fromEntries(kept), route);
  properties.headers[ENVELOPE_HEADER] = envelope;
  return new Message(message.body, properties);
}

/** Anybody may have written the header, so no field's type is trusted. */
export function envelopeOf({ headers }: MessageProperties): Envelope | undefined {
  const given: MessageHeaders = Object(headers[ENVELOPE_HEADER]);
  if (typeof given.ladder !== 'string') return undefined;
  return {
    ladder: given.ladder,
    exchange: text(given.exchange) ?? '',
    routingKey: text(given.routingKey),
    due: number(given.due),
    refused: given.refused === true,
    delay: number(given.delay),
    expiration: number(given.expiration),
    priority: number(given.priority),
    bcc: given.bcc,
    deaths: given.deaths === undefined ? undefined : Object(given.deaths),
    attempts: number(given.attempts),
    queue: text(given.queue),
  };
}

export function isInLadder({ ladder }: Envelope, name: unknown): boolean {
  return typeof name === 'string' && name.startsWith(`${ladder}.`);
}

/** Removes every trace of the ladder. The message may have been dead-lettered since, and that record stays. */
export function unseal(properties: MessageProperties, envelope: Envelope): void {
  const { headers } = properties;
  const kept = Object.keys(headers).filter((name) => !name.startsWith(ENVELOPE_HEADER) && !DEATH_HEADERS.has(name));
  properties.headers = Object.fromEntries(kept.map((name) => [name, headers[name]]));
  Object.assign(properties.headers, deathHeaders(headers, envelope));
  if (isInLadder(envelope, properties.receivedExchange)) {
    properties.receivedExchange = envelope.exchange;
    properties.receivedRoutingKey = envelope.routingKey ?? properties.receivedRoutingKey;
    properties.expiration = envelope.expiration;
  }
  properties.priority ??= envelope.priority;
  properties.receivedDelay = envelope.delay;
  if (envelope.queue && envelope.queue === properties.consumerQueue) properties.retryCount = envelope.attempts ?? 0;
}

function deathHeaders(headers: MessageHeaders, envelope: Envelope): MessageHeaders | undefined {
  const later = tables(headers[DEATHS]).filter((death) => !isInLadder(envelope, death.queue));
  const earlier = envelope.deaths;
  if (later.length === 0) return earlier;
  const summary = (start: string, death: MessageHeaders | undefined): MessageHeaders =>
    Object.fromEntries(DEATH_FACTS.map((fact) => [start + fact, death?.[fact]]));
  return {
    ...summary(DEATH_SUMMARIES[0], later.at(-1)),
    ...earlier,
    ...summary(DEATH_SUMMARIES[1], later[0]),
    [DEATHS]: [...later, ...tables(earlier?.[DEATHS])],
  };
}
