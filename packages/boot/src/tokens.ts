import type * as client from '#client';

// The client has these as interfaces. As classes they are also recorded by the compiler, and so can name a bean.

/** Where Springhare logs; inject it to log there too. A pino logger fits. */
export abstract class Logger implements client.Logger {
  abstract debug: client.LogMethod;
  abstract info: client.LogMethod;
  abstract warn: client.LogMethod;
  abstract error: client.LogMethod;
}

/** Turns payloads into messages and back. A bean of this shape replaces the built-in conversion. */
export abstract class MessageConverter implements client.MessageConverter {
  /** Limits a converter bean to messages of this content type, leaving the rest to the built-in conversion. */
  declare readonly contentType?: string;
  abstract toMessage(payload: unknown, properties: client.MessageProperties): client.Message;
  abstract fromMessage(message: client.Message, type?: client.PayloadType): unknown;
}

/** Runs around each send and each call of a handler. Beans of this shape are used in the order in which they start. */
export abstract class RabbitInterceptor implements client.RabbitInterceptor {
  /** `next` resolves when the broker has the message or, for a request, when the reply is there. */
  aroundSend?(context: client.SendContext, next: () => Promise<void>): Promise<void>;
  /** `next` resolves to the handler's result. What this returns takes its place. */
  aroundHandle?(context: client.HandleContext, next: () => Promise<unknown>): Promise<unknown>;
}

/** Sees each failure of a handler first. */
export abstract class RabbitListenerErrorHandler implements client.RabbitListenerErrorHandler {
  /** Return to count the message as handled, with the value as its reply. Throw to go on with retrying and parking. */
  abstract handleError(error: unknown, context: client.HandleContext): unknown;
}

/** Takes a message that failed for good, in place of parking. */
export abstract class MessageRecoverer implements client.MessageRecoverer {
  /** The message is acknowledged when this returns, and parked if this throws. */
  abstract recover(message: client.Message, error: unknown): void | Promise<void>;
}

/** A step of your own in a listener's pipe. A bean of this class serves every listener, unless one names it in `stages`. */
export abstract class ListenerStage implements client.ListenerStage {
  /** `next` runs the rest of the pipe, and never rejects. Return its outcome or another. Throwing fails the attempt. */
  abstract handle(
    context: client.StageContext,
    next: () => Promise<client.Outcome>,
  ): client.Outcome | Promise<client.Outcome>;
}
