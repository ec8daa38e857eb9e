// Of the three frames of a delivery, the body needs no decoding, and the method is as a rule the last one's with a new tag.
const METHOD_FRAME = 1;
const BODY_FRAME = 3;
const FRAME_END = 0xce;
const PAYLOAD_AT = 7;
const BASIC_DELIVER = (60 << 16) | 60;
/** Its three names take 255 bytes each at most. */
const LONGEST_DELIVER = 800;
const CONSUMER_TAG_AT = PAYLOAD_AT + 4;
const DELIVERY_TAG_BYTES = 8;

interface DeliverFields {
  consumerTag: string;
  deliveryTag: number;
  redelivered: boolean;
  exchange: string;
  routingKey: string;
}

/** In the shapes that amqplib gives them. */
export type CommonFrame = { channel: number; content: Buffer } | { id: number; channel: number; fields: DeliverFields };

/** Reads those frames in place. Each lies in `bytes` from `at` up to `end`. */
export class CommonFrames {
  private readonly last = new Uint8Array(LONGEST_DELIVER);
  private lastSize = 0;
  private lastFields: DeliverFields | undefined;

  /** Returns nothing for a frame that has to be decoded. */
  read(bytes: Buffer, at: number, end: number): CommonFrame | undefined {
    if (bytes[end - 1] !== FRAME_END) return undefined;
    const channel = ((bytes[at + 1] as number) << 8) | (bytes[at + 2] as number);
    if (bytes[at] === BODY_FRAME) return { channel, content: bytes.subarray(at + PAYLOAD_AT, end - 1) };
    const { last, lastSize, lastFields } = this;
    if (bytes[at] !== METHOD_FRAME || end - at !== lastSize || !lastFields) return undefined;
    const tagAt = CONSUMER_TAG_AT + 1 + (last[CONSUMER_TAG_AT] as number);
    let deliveryTag = 0;
    for (let index = PAYLOAD_AT; index < lastSize; index++) {
      const byte = bytes[at + index] as number;
      if (index >= tagAt && index < tagAt + DELIVERY_TAG_BYTES) deliveryTag = deliveryTag * 256 + byte;
      else if (byte !== last[index]) return undefined;
    }
    const { consumerTag, redelivered, exchange, routingKey } = lastFields;
    return { id: BASIC_DELIVER, channel, fields: { consumerTag, deliveryTag, redelivered, exchange, routingKey } };
  }

  /** Call this with each frame that was decoded. */
  learn(bytes: Buffer, at: number, end: number, frame: { id?: number; fields: object }): void {
    if (frame.id !== BASIC_DELIVER || end - at > LONGEST_DELIVER) return;
    for (let index = at; index < end; index++) this.last[index - at] = bytes[index] as number;
    this.lastSize = end - at;
    this.lastFields = frame.fields as DeliverFields;
  }
}
