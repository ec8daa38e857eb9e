import { type Conversion, PayloadReader } from '../conversion/payload-reader.js';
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
    readonly reader: PayloadReader | undefined,
  ) {
    this.parameters = parametersOf(handler);
    this.takesOnlyPayload = this.parameters.length === 1 && this.parameters[0]?.kind === 'payload';
    this.takesSignal = takes(handler, 'signal');
  }

  static async create(conversion: Conversion, handler: Handler, isBatch: boolean): Promise<Invoker> {
    if (handler.type) conversion.types.register(handler.type);
    const reader = takes(handler, 'payload')
      ? await PayloadReader.create(conversion, handler.type, handler.schema)
      : undefined;
    return new Invoker(handler, isBatch, reader);
  }

  call(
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
