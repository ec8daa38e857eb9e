import { connect } from 'amqplib';
import { ConnectionFactory, RabbitTemplate } from 'springhare';
import { expectCount, percentile } from '../../harness/index.js';
import { keepInFlight } from '../shared/meter.js';
import { createOrder } from '../shared/order.js';
import type { Place } from '../shared/queue.js';

/** Delays are drawn evenly from this range. */
export type Range = [least: number, most: number];
export type Way = 'springhare' | 'by hand';

const FIXED_QUEUE_SUFFIX = '.waiting';

let sendOne: (id: number, delay: number) => Promise<unknown>;
let lateness: number[] = [];
let due: number[] = [];
let onArrival: () => void;

/** One quorum queue with a TTL, which dead-letters at least once to the target. It serves one delay only. */
async function byHand({ url, queue }: Place, ttl: number): Promise<typeof sendOne> {
  const channel = await (await connect(url, { noDelay: true })).createConfirmChannel();
  const waiting = queue + FIXED_QUEUE_SUFFIX;
  await channel.assertQueue(waiting, {
    messageTtl: ttl,
    deadLetterExchange: '',
    deadLetterRoutingKey: queue,
    overflow: 'reject-publish',
    arguments: { 'x-queue-type': 'quorum', 'x-dead-letter-strategy': 'at-least-once' },
  });
  return (id: number): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const properties = { persistent: true, contentType: 'application/json', messageId: crypto.randomUUID() };
      const body = Buffer.from(JSON.stringify(createOrder(id)));
      channel.sendToQueue(waiting, body, properties, (error) => (error ? reject(error) : resolve(id)));
    });
}

/** Starts a sender, and a plain consumer of the target. */
export async function open(place: Place, way: Way, [, most]: Range): Promise<void> {
  const template = new RabbitTemplate(new ConnectionFactory({ url: place.url }));
  sendOne =
    way === 'by hand'
      ? await byHand(place, most)
      : (id: number, delay: number): Promise<void> =>
          template.convertAndSend('', place.queue, createOrder(id), { delay });
  const channel = await (await connect(place.url, { noDelay: true })).createChannel();
  await channel.prefetch(1000);
  await channel.consume(place.queue, (message) => {
    if (!message) return;
    const { id } = JSON.parse(message.content.toString());
    if (lateness.push(performance.now() - (due[id] as number)) % 100 === 0) channel.ack(message, true);
    onArrival();
  });
}

/** Sends `total`, and gives the 99th percentile of their lateness once all have arrived. */
export async function send(total: number, [least, most]: Range, inFlight: number): Promise<number> {
  [lateness, due] = [[], []];
  const arrived = new Promise<void>((resolve) => {
    onArrival = (): void => void (lateness.length === total && resolve());
  });
  await keepInFlight(
    inFlight,
    (started) => started < total,
    (id) => {
      const delay = least + Math.round(Math.random() * (most - least));
      due[id] = performance.now() + delay;
      return sendOne(id, delay);
    },
  );
  await arrived;
  // A broker rounds its TTLs to a millisecond.
  expectCount('early messages', lateness.filter((late) => late < -1).length, 0);
  return percentile(lateness, 0.99);
}
