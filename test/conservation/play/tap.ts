import { decodeHeader, decodeMethod, FrameType } from '../../support/wire/frames.js';
import { methodById } from '../../support/wire/methods.js';
import { DELAY_PREFIX } from '../situation/delays.js';
import { idsIn } from './content.js';

const COUNT_HEADER = 'x-delivery-count';

export interface Delivery {
  /** Several, for a packed batch. */
  ids: number[];
  channel: number;
  tag: number;
  bytes: number;
  redelivered: boolean;
  /** The broker has passed it on by itself, at the end of its delay. */
  isPassedOn: boolean;
  /** What a quorum queue has counted. */
  returns: number;
}

export interface TapObserver {
  delivered(delivery: Delivery): void;
  settled(delivery: Delivery, how: string): void;
  /** Its channel or connection ended, so the broker takes it back. */
  dropped(delivery: Delivery, why: string): void;
  published(ids: number[], where: string): void;
  /** Any other method that helps to explain a failure. */
  said(text: string): void;
}

const TOLD = {
  'basic.qos': ({ prefetchCount }) => prefetchCount,
  'basic.consume': ({ queue }) => queue,
  'basic.cancel': () => '',
  'queue.declare': ({ queue, passive }) => `${queue}${passive ? ' (passive)' : ''}`,
  'queue.delete': ({ queue }) => queue,
};

const READ_FROM_BROKER = ['basic.deliver', 'basic.get-ok', 'channel.open-ok', 'channel.close'];
const methodOf = (payload: Buffer) => methodById.get(payload.readUInt32BE())!.name;

/** Reads one connection's frames, to know what the client holds without asking the client or the broker. */
export class ConnectionTap {
  readonly held = new Set<Delivery>();
  private readonly arriving = new Map<number, Delivery>();
  private readonly leaving = new Map<number, string>();
  /** What the broker still sends on a channel that the client has closed is thrown away. */
  private readonly closing = new Set<number>();

  constructor(private readonly observer: TapObserver) {}

  fromBroker(frame: Buffer): void {
    const [channel, payload] = [frame.readUInt16BE(1), frame.subarray(7, -1)];
    const delivery = this.arriving.get(channel);
    if (frame[0] === FrameType.method) {
      if (!READ_FROM_BROKER.includes(methodOf(payload))) return;
      const { name, fields } = decodeMethod(payload);
      if (name === 'channel.close') this.drop(fields.replyText.slice(0, 70), channel);
      if (name === 'channel.open-ok') this.closing.delete(channel);
      if (name !== 'basic.deliver' && name !== 'basic.get-ok') return;
      const { deliveryTag, redelivered, exchange } = fields;
      // What the application takes to deliver when it is due is not its listener's.
      const isPassedOn = exchange === `${DELAY_PREFIX}pass`;
      if (exchange.startsWith(DELAY_PREFIX) && !isPassedOn) return;
      this.arriving.set(channel, {
        ids: [],
        channel,
        tag: Number(deliveryTag),
        bytes: 0,
        redelivered,
        isPassedOn,
        returns: 0,
      });
    } else if (delivery && frame[0] === FrameType.header) {
      // The bundled broker's notice of a parked delay needs no ack.
      if (payload.includes('springhare-undelivered')) this.arriving.delete(channel);
      delivery.bytes = Number(payload.readBigUInt64BE(4));
      if (payload.includes(COUNT_HEADER))
        delivery.returns = Number(decodeHeader(payload).properties.headers[COUNT_HEADER]?.value ?? 0);
    } else if (delivery && frame[0] === FrameType.body) {
      this.arriving.delete(channel);
      delivery.ids = idsIn(payload);
      this.held.add(delivery);
      this.observer.delivered(delivery);
      if (this.closing.has(channel)) this.drop('its channel was closed', channel);
    }
  }

  fromClient(frame: Buffer): void {
    const [channel, payload] = [frame.readUInt16BE(1), frame.subarray(7, -1)];
    if (frame[0] === FrameType.body && this.leaving.has(channel)) {
      this.observer.published(idsIn(payload), this.leaving.get(channel)!);
      this.leaving.delete(channel);
    }
    if (frame[0] !== FrameType.method || methodOf(payload).startsWith('connection.')) return;
    const { name, fields } = decodeMethod(payload);
    if (name === 'basic.publish') this.leaving.set(channel, `${fields.exchange}/${fields.routingKey}`);
    else if (name === 'basic.ack') this.settle(channel, fields, 'acked');
    else if (name === 'basic.nack' || name === 'basic.reject') {
      this.settle(channel, fields, fields.requeue ? 'handed back' : 'rejected');
    } else if (name === 'channel.close') {
      this.closing.add(channel);
      this.drop('its channel was closed', channel);
    } else if (name in TOLD) this.observer.said(`${name} ${TOLD[name](fields)}`);
  }

  ended(): void {
    this.drop('its connection ended');
  }

  private settle(channel: number, { deliveryTag, multiple }: any, how: string): void {
    const tag = Number(deliveryTag);
    for (const delivery of this.held) {
      if (delivery.channel !== channel || !(multiple ? delivery.tag <= tag || tag === 0 : delivery.tag === tag))
        continue;
      this.held.delete(delivery);
      this.observer.settled(delivery, how);
      if (!multiple) return;
    }
  }

  private drop(why: string, channel?: number): void {
    for (const delivery of this.held) {
      if ((channel ?? delivery.channel) !== delivery.channel) continue;
      this.held.delete(delivery);
      this.observer.dropped(delivery, why);
    }
  }
}
