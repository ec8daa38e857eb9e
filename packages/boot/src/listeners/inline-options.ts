import { type ExchangeOptions, OptionSpec, optionKinds, type QueueOptions, readOption } from '#client';

type All = Required<QueueOptions & ExchangeOptions>;
type NotText = { [Key in keyof All]: All[Key] extends number | boolean ? Key : never }[keyof All];

const { flag, size } = optionKinds;
const count = optionKinds.integer(0);
const duration = optionKinds.duration();
/** Unlike a timer, a queue's times may pass 24 days. */
const time: optionKinds.OptionKind = {
  expected: 'milliseconds, or up to 24 days like "5s"',
  read: (value: unknown): unknown => count.read(value) ?? duration.read(value),
};

const KINDS: Readonly<Record<NotText, optionKinds.OptionKind>> = {
  durable: flag,
  exclusive: flag,
  autoDelete: flag,
  quorum: flag,
  singleActiveConsumer: flag,
  internal: flag,
  delayed: flag,
  ttl: time,
  expires: time,
  consumerTimeout: time,
  maxLength: count,
  maxPriority: count,
  deliveryLimit: count,
  initialGroupSize: count,
  maxLengthBytes: size,
};

/** A placeholder always gives text, which here becomes the flag or number that a queue or an exchange takes. */
export function readInlineOptions(given: object): QueueOptions & ExchangeOptions {
  const read = (key: string, value: unknown): unknown =>
    typeof value === 'string' && Object.hasOwn(KINDS, key)
      ? readOption(new OptionSpec(KINDS[key as NotText], undefined, key), value, key)
      : value;
  return Object.fromEntries(Object.entries(given).map(([key, value]) => [key, read(key, value)]));
}
