import { metrics, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import {
  BatchingRabbitTemplate,
  Bean,
  Component,
  Message,
  Payload,
  Queue,
  RabbitListener,
  RabbitTemplate,
  SendTo,
} from 'springhare';
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { unique } from '../../support/target.js';
import { useApplications } from './support.js';

const { run } = useApplications({ delayedExchange: false });

test('adds no interceptor while no SDK is registered', async () => {
  expect((await run([])).connection().connectionFactory.parts.interceptors).toEqual([]);
});

test('finds an SDK that a component registers', async () => {
  const exporter = new InMemorySpanExporter();
  const name = unique('traced');
  onTestFinished(() => trace.disable());
  @Component()
  class Tracing {
    constructor() {
      trace.setGlobalTracerProvider(new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
    }
  }
  await (await run([Tracing])).get(RabbitTemplate).convertAndSend('', name, 1, { mandatory: false });
  expect(exporter.getFinishedSpans().map((span) => span.name)).toEqual([`send ${name}`]);
});

describe('with the SDK', () => {
  const exporter = new InMemorySpanExporter();
  const reader = new (class extends MetricReader {
    async onShutdown() {}
    async onForceFlush() {}
  })();
  const spans = () => exporter.getFinishedSpans();

  beforeAll(() => {
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
    metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  });
  beforeEach(() => exporter.reset());

  test.each([true, false])('one trace spans send, delay, retry (blocking: %s) and reply', async (blocking) => {
    const [work, results] = [unique('traced'), unique('traced')];
    class Listeners {
      @RabbitListener({ queuesToDeclare: work, retry: { blocking } })
      @SendTo(results)
      work(message: Message) {
        if (message.properties.retryCount === 0) throw new RangeError('once more');
        return 'done';
      }
      @RabbitListener({ queuesToDeclare: results }) result() {
        trace.getTracer('user').startSpan('own work').end();
      }
    }
    const template = (await run([Listeners])).get(RabbitTemplate);
    await trace
      .getTracer('user')
      .startActiveSpan('checkout', (span) =>
        template.convertAndSend('', work, 'job', { delay: 2 }).finally(() => span.end()),
      );
    await expect.poll(() => spans().length).toBe(7);

    const nameOf = (id?: string) => spans().find((span) => span.spanContext().spanId === id)?.name;
    expect(
      spans()
        .map((span) => `${nameOf(span.parentSpanContext?.spanId)} > ${span.name}`)
        .sort(),
    ).toEqual(
      [
        'undefined > checkout',
        `checkout > send ${work}`,
        `send ${work} > process ${work}`,
        `send ${work} > process ${work}`,
        `process ${work} > send ${results}`,
        `send ${results} > process ${results}`,
        `process ${results} > own work`,
      ].sort(),
    );
    expect(new Set(spans().map((span) => span.spanContext().traceId)).size).toBe(1);
    expect(spans().find((span) => span.status.code === SpanStatusCode.ERROR)).toMatchObject({
      kind: SpanKind.CONSUMER,
      attributes: { 'messaging.system': 'rabbitmq', 'messaging.destination.name': work, 'error.type': 'RangeError' },
    });

    const measured = (await reader.collect()).resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
    const points = measured.map(({ descriptor, dataPoints }) => [
      descriptor.name,
      (dataPoints as any[])
        .filter((point) => point.attributes['messaging.destination.template'] === work)
        .map(({ value }) => value.count ?? value),
    ]);
    expect(Object.fromEntries(points)).toEqual({
      'messaging.client.sent.messages': [1],
      'messaging.client.operation.duration': [1],
      'messaging.client.consumed.messages': [1],
      'messaging.process.duration': [1, 1],
    });
  });

  test("a request's reply stays in its trace", async () => {
    const queue = unique('traced');
    class Echo {
      @RabbitListener({ queuesToDeclare: queue }) echo(text: string) {
        return text;
      }
    }
    await (await run([Echo])).get(RabbitTemplate).convertSendAndReceive('', queue, 'ping');
    await expect
      .poll(() =>
        spans()
          .map((span) => span.name)
          .sort(),
      )
      .toEqual([`process ${queue}`, 'send amq.rabbitmq.reply-to', `send ${queue}`]);
    expect(new Set(spans().map((span) => span.spanContext().traceId)).size).toBe(1);
  });

  test('a batch links to the sender of each message', async () => {
    const queue = unique('traced');
    class Batches {
      @RabbitListener({ queuesToDeclare: queue, batch: { size: 2, timeout: '20s' } }) on(@Payload(String) _texts) {}
    }
    const template = (await run([Batches])).get(RabbitTemplate);
    for (const text of ['a', 'b']) await template.convertAndSend(queue, text);
    await expect.poll(() => spans().length).toBe(3);
    const ofKind = (kind: SpanKind) => spans().filter((span) => span.kind === kind);
    expect(ofKind(SpanKind.CONSUMER)[0]!.links.map((link) => link.context.spanId)).toEqual(
      ofKind(SpanKind.PRODUCER).map((span) => span.spanContext().spanId),
    );
  });

  test('tracing does not keep the batching template from batching', async () => {
    const queue = unique('traced');
    class Topology {
      @Bean() queue(): Queue {
        return new Queue(queue);
      }
    }
    const app = await run([Topology]);
    await Promise.all(['a', 'b', 'c'].map((text) => app.get(BatchingRabbitTemplate).convertAndSend(queue, text)));
    expect(await app.connection().admin.getQueueInfo(queue)).toMatchObject({ messageCount: 1 });
  });
});
