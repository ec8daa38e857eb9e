import {
  type Attributes,
  type Context,
  context,
  type Histogram,
  metrics,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import {
  AmqpError,
  ANONYMOUS_PREFIX,
  DIRECT_REPLY_TO,
  type HandleContext,
  type Message,
  type MessageHeaders,
  messageOf,
  type RabbitInterceptor,
  type SendContext,
} from '#client';
import { isError } from '#conventions';

const SCOPE = 'springhare';
const DURATION = {
  unit: 's',
  advice: { explicitBucketBoundaries: [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10] },
};

/** Spans and metrics by OpenTelemetry's conventions for messaging. The trace travels in the message's headers. */
export class TelemetryInterceptor implements RabbitInterceptor {
  private readonly tracer = trace.getTracer(SCOPE);
  private readonly meter = metrics.getMeter(SCOPE);
  private readonly sent = this.meter.createCounter('messaging.client.sent.messages', { unit: '{message}' });
  private readonly consumed = this.meter.createCounter('messaging.client.consumed.messages', { unit: '{message}' });
  private readonly sending = this.meter.createHistogram('messaging.client.operation.duration', DURATION);
  private readonly processing = this.meter.createHistogram('messaging.process.duration', DURATION);
  /** A reply is sent after its handler's span has ended, and finds that span here. */
  private readonly handledIn = new WeakMap<Message, Context>();

  aroundSend({ exchange, routingKey, message, inReplyTo }: SendContext, next: () => Promise<void>): Promise<void> {
    const target = exchange || stableName(routingKey) || 'amq.default';
    const common = commonAttributes('send', target);
    const attributes = { ...common, ...messageAttributes(message, routingKey, [exchange, routingKey]) };
    const active = (inReplyTo && this.handledIn.get(inReplyTo)) ?? context.active();
    const parent = trace.getSpanContext(active) ? active : extract(message, active);
    const span = this.tracer.startSpan(`send ${target}`, { kind: SpanKind.PRODUCER, attributes }, parent);
    const inSpan = trace.setSpan(parent, span);
    propagation.inject(inSpan, message.properties.headers);
    return this.observe(span, inSpan, next, this.sending, common, (outcome) => this.sent.add(1, outcome));
  }

  aroundHandle({ queue, messages, handler, attempt }: HandleContext, next: () => Promise<unknown>): Promise<unknown> {
    const target = stableName(queue);
    const common = commonAttributes('process', target);
    const only = messages.length === 1 ? messages[0] : undefined;
    const { receivedExchange, receivedRoutingKey } = only?.properties ?? {};
    const specific = only
      ? messageAttributes(only, receivedRoutingKey, [receivedExchange, receivedRoutingKey, queue])
      : { 'messaging.destination.name': queue, 'messaging.batch.message_count': messages.length };
    const attributes = { ...common, ...specific, 'code.function.name': handler, 'springhare.attempt': attempt };
    // Not the active context, which is that of whoever opened the connection.
    const parent = only ? extract(only, ROOT_CONTEXT) : ROOT_CONTEXT;
    const links = messages.flatMap((message) => {
      const creation = trace.getSpanContext(only ? parent : extract(message, ROOT_CONTEXT));
      return creation ? [{ context: creation }] : [];
    });
    const span = this.tracer.startSpan(`process ${target}`, { kind: SpanKind.CONSUMER, attributes, links }, parent);
    const inSpan = trace.setSpan(parent, span);
    for (const message of messages) this.handledIn.set(message, inSpan);
    if (attempt === 1) this.consumed.add(messages.length, common);
    return this.observe(span, inSpan, next, this.processing, common);
  }

  private async observe<T>(
    span: Span,
    inSpan: Context,
    work: () => Promise<T>,
    duration: Histogram,
    common: Attributes,
    count?: (outcome: Attributes) => void,
  ): Promise<T> {
    const start = performance.now();
    let outcome = common;
    try {
      return await context.with(inSpan, work);
    } catch (error) {
      outcome = { ...common, 'error.type': errorType(error) };
      span.setAttributes(outcome).setStatus({ code: SpanStatusCode.ERROR, message: messageOf(error) });
      span.recordException(isError(error) ? error : messageOf(error));
      throw error;
    } finally {
      span.end();
      duration.record((performance.now() - start) / 1000, outcome);
      count?.(outcome);
    }
  }
}

/** Routing keys and generated names are without number, so metrics and span names leave them out. */
function stableName(queue: string): string {
  if (queue.startsWith(DIRECT_REPLY_TO)) return DIRECT_REPLY_TO;
  return [ANONYMOUS_PREFIX, 'amq.gen-', 'spring.gen-'].some((prefix) => queue.startsWith(prefix))
    ? '(anonymous)'
    : queue;
}

function commonAttributes(operation: 'send' | 'process', target: string): Attributes {
  return {
    'messaging.system': 'rabbitmq',
    'messaging.operation.name': operation,
    'messaging.operation.type': operation,
    'messaging.destination.template': target,
  };
}

function messageAttributes({ body, properties }: Message, key: string | undefined, route: unknown[]): Attributes {
  const parts = route.filter((part, index) => part && !(index === 2 && part === key));
  return {
    'messaging.destination.name': parts.join(':') || 'amq.default',
    'messaging.rabbitmq.destination.routing_key': key || undefined,
    'messaging.rabbitmq.message.delivery_tag': properties.deliveryTag,
    'messaging.message.id': properties.messageId,
    'messaging.message.conversation_id': properties.correlationId,
    'messaging.message.body.size': body.length,
  };
}

function extract({ properties: { headers } }: Message, base: Context): Context {
  return propagation.extract(base, headers, {
    keys: Object.keys,
    // Some clients send text headers as bytes.
    get: (carrier: MessageHeaders, key: string) =>
      typeof carrier[key] === 'string' || Buffer.isBuffer(carrier[key]) ? String(carrier[key]) : undefined,
  });
}

function errorType(error: unknown): string {
  if (error instanceof AmqpError) return error.code;
  return isError(error) ? error.name : '_OTHER';
}
