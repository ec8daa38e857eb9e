import type { Core } from '../core.js';
import { aroundHandle, type HandleContext } from '../interceptor.js';
import { Message } from '../message.js';
import type { ListenerSettings } from '../options/types.js';
import { PayloadReader } from '../payload-reader.js';
import { onAbort } from '../support/async.js';
import type { Acknowledgment } from './acknowledgment.js';
import type { Delivery } from './delivery.js';
import type { Handler, HandlerParameter } from './endpoint.js';

const PAYLOAD_ONLY: readonly HandlerParameter[] = [{ kind: 'payload' }];

/** Calls one handler: with its arguments, inside the interceptors, the transaction and the error handler. */
export class Invoker {
  private readonly parameters: readonly HandlerParameter[];
  private readonly takesOnlyPayload: boolean;
  private readonly takesSignal: boolean;

  private constructor(
    private readonly core: Core,
    private readonly listenerId: string,
    private readonly settings: ListenerSettings,
    readonly handler: Handler,
    /** Absent for a handler that takes the raw message and no payload. */
    readonly reader: PayloadReader | undefined,
  ) {
    this.parameters = handler.parameters ?? PAYLOAD_ONLY;
    this.takesOnlyPayload = this.parameters.length === 1 && this.parameters[0]?.kind === 'payload';
    this.takesSignal = takes(handler, 'signal');
  }

  static async create(core: Core, listenerId: string, settings: ListenerSettings, handler: Handler): Promise<Invoker> {
    if (handler.type) core.types.register(handler.type);
    const reader = takes(handler, 'payload')
      ? await PayloadReader.create(core, handler.type, handler.schema)
      : undefined;
    return new Invoker(core, listenerId, settings, handler, reader);
  }

  /** In a batch listener, `payload` is the array. */
  invoke(deliveries: readonly Delivery[], payload: unknown, acknowledgment: Acknowledgment | undefined): unknown {
    const { errorHandler, transacted } = this.settings;
    if (errorHandler || transacted || this.takesSignal || this.core.interceptors.length > 0) {
      return this.invokeWrapped(deliveries, payload, acknowledgment);
    }
    if (this.takesOnlyPayload) return this.handler.invoke(payload as never);
    return this.call(deliveries, payload, acknowledgment, undefined);
  }

  private async invokeWrapped(
    deliveries: readonly Delivery[],
    payload: unknown,
    acknowledgment: Acknowledgment | undefined,
  ): Promise<unknown> {
    const { errorHandler, transacted } = this.settings;
    const first = deliveries[0] as Delivery;
    const context: HandleContext = {
      listenerId: this.listenerId,
      queue: first.queue,
      handler: this.handler.name,
      messages: deliveries.map((delivery) => delivery.content),
      payload,
      attempt: first.message.properties.retryCount + 1,
    };
    // A signal of the call's own, or what handlers attach to it would pile up for the life of the channel.
    const controller = this.takesSignal ? new AbortController() : undefined;
    const sources = controller ? [...new Set(deliveries.map((delivery) => delivery.tenure.endedSignal))] : [];
    const abort = (): void => controller?.abort(sources.find((source) => source.aborted)?.reason);
    const detachers = sources.map((source) => onAbort(source, abort));
    if (sources.some((source) => source.aborted)) abort();

    const call = (): unknown => this.call(deliveries, payload, acknowledgment, controller?.signal);
    const commitUnlessLost = async (): Promise<unknown> => {
      const result = await call();
      // The message is on its way to another consumer, who will send the same again.
      for (const delivery of deliveries) delivery.tenure.endedSignal.throwIfAborted();
      return result;
    };
    try {
      return await aroundHandle(
        this.core.interceptors,
        context,
        transacted ? () => this.core.transactions.run(commitUnlessLost, true) : call,
      );
    } catch (error) {
      if (!errorHandler) throw error;
      return await errorHandler.handleError(error, context);
    } finally {
      for (const detach of detachers) detach();
    }
  }

  private call(
    deliveries: readonly Delivery[],
    payload: unknown,
    acknowledgment: Acknowledgment | undefined,
    signal: AbortSignal | undefined,
  ): unknown {
    const each = (pick: (message: Message) => unknown): unknown =>
      this.settings.batch ? deliveries.map(({ content }) => pick(content)) : pick((deliveries[0] as Delivery).content);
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

export function takes(handler: Handler, kind: HandlerParameter['kind']): boolean {
  return (handler.parameters ?? PAYLOAD_ONLY).some((parameter) => parameter.kind === kind);
}
