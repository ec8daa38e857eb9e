import type { Contract } from '../contract/contract.js';
import { ContractCodec } from '../contract/contract-codec.js';
import type { Shape } from '../contract/shape.js';
import { asInstanceOf, type ShapeCodec } from '../contract/shape-codec.js';
import { type Conversion, PayloadReader } from '../conversion/payload-reader.js';
import { plainReader } from '../conversion/plain-reader.js';
import { Message } from '../message.js';
import type { Acknowledgment } from './acknowledgment.js';
import type { Delivery } from './delivery.js';
import { type Handler, type HandlerParameter, parametersOf, takes } from './endpoint.js';

/** Calls one handler with the arguments that it asks for. */
export class Invoker {
  readonly takesSignal: boolean;
  private readonly parameters: readonly HandlerParameter[];
  private readonly takesOnlyPayload: boolean;

  private constructor(
    readonly handler: Handler,
    private readonly isBatch: boolean,
    /** Absent for a handler that takes the raw message and no payload. */
    readonly reader: Pick<PayloadReader, 'read' | 'validates'> | undefined,
    private readonly reply?: ShapeCodec,
  ) {
    this.parameters = parametersOf(handler);
    this.takesOnlyPayload = this.parameters.length === 1 && this.parameters[0]?.kind === 'payload';
    this.takesSignal = takes(handler, 'signal');
  }

  static async create(conversion: Conversion, handler: Handler, isBatch: boolean): Promise<Invoker> {
    if (handler.contract) {
      const codec = await ContractCodec.create(conversion, handler.contract);
      // A batch's result belongs to no one message.
      return new Invoker(handler, isBatch, codec, isBatch ? undefined : codec.reply);
    }
    if (handler.type) conversion.types.register(handler.type);
    const reader = takes(handler, 'payload')
      ? await PayloadReader.create(conversion, handler.type, handler.schema)
      : undefined;
    return new Invoker(handler, isBatch, reader && handler.takesPlain ? plainReader(conversion, reader) : reader);
  }

  call(
    deliveries: readonly Delivery[],
    payload: unknown,
    acknowledgment?: Acknowledgment,
    signal?: AbortSignal,
  ): unknown {
    const result = this.invoke(deliveries, payload, acknowledgment, signal);
    if (!this.reply) return result;
    const isSent = (deliveries[0] as Delivery).message.properties.replyTo || this.handler.sendTo !== undefined;
    return isSent ? this.checkReply(this.reply, result) : result;
  }

  private async checkReply(reply: ShapeCodec, result: unknown): Promise<unknown> {
    const value = asInstanceOf((this.handler.contract as Contract).reply as Shape, await result);
    await (value instanceof Message ? reply.read(value) : reply.roundTrip(value));
    return value;
  }

  private invoke(
    deliveries: readonly Delivery[],
    payload: unknown,
    acknowledgment?: Acknowledgment,
    signal?: AbortSignal,
  ): unknown {
    if (this.takesOnlyPayload) return this.handler.invoke(payload as never);
    const each = (pick: (message: Message) => unknown): unknown =>
      this.isBatch ? deliveries.map(({ content }) => pick(content)) : pick((deliveries[0] as Delivery).content);
    // The handler gets copies, so that what it changes is not retried or parked.
    const argument = (parameter: HandlerParameter): unknown => {
      switch (parameter.kind) {
        case 'payload':
          return payload;
        case 'message':
          return each(({ body, properties }) => new Message(body, properties.clone()));
        case 'headers':
          return each(({ properties }) => ({ ...properties.headers }));
        case 'header':
          return each(({ properties }) => properties.getHeader(parameter.name));
        case 'acknowledgment':
          return acknowledgment;
        case 'signal':
          return signal;
      }
    };
    return this.handler.invoke(...(this.parameters.map(argument) as never[]));
  }
}
