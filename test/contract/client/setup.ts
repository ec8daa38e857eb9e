import amqplib from 'amqplib';
import { expect, onTestFinished } from 'vitest';
import { ConnectionFactory, ListenerContainer, Queue, RabbitAdmin, RabbitTemplate } from '#client';
import { FaultProxy } from '../../support/proxy.js';
import { unique } from '../../support/target.js';

export const QUICK_RETRY = { initialInterval: 10 };

/** A client, with its log and events on record. It is closed when the test ends. */
export function connect(url: string, options = {}) {
  const logs: { level: string; message: string }[] = [];
  const log = (level) => (_fields, message) => logs.push({ level, message });
  const logger = { debug: log('debug'), info: log('info'), warn: log('warn'), error: log('error') };
  const factory = new ConnectionFactory({
    url,
    logger,
    reconnect: { initialInterval: 10, maxInterval: 100 },
    ...options,
  });
  onTestFinished(() => factory.close(1000));
  const events = {
    connected: [],
    lost: [],
    blocked: [],
    unblocked: [],
    consumerCancelled: [],
    retried: [],
    parked: [],
  } as Record<string, any[]>;
  for (const [name, seen] of Object.entries(events)) factory.events.on(name as 'lost', (event) => seen.push(event));
  const template = new RabbitTemplate(factory);
  const admin = new RabbitAdmin(factory);
  const count = async (queue) => (await admin.getQueueInfo(queue))?.messageCount;

  return {
    factory,
    template,
    admin,
    logs,
    events,
    count,
    queue: (queueOptions = {}) => admin.declareQueue(new Queue(unique('q'), queueOptions)),
    holds: (queue, messages) => expect.poll(() => count(queue)).toBe(messages),
    next: (queue) => template.receive(queue, { timeout: 20_000 }) as Promise<any>,

    /** `handler` is a function, a handler description, or a list of them. `parameters` may be plain words. */
    async listen(queues, handler, listenerOptions = {}) {
      const handlers = [handler].flat().map((each, index) => {
        const { parameters, ...rest } = typeof each === 'function' ? { invoke: each, parameters: undefined } : each;
        const described = parameters?.map((kind) => (typeof kind === 'string' ? { kind } : kind));
        return { name: `handler${index}`, parameters: described, ...rest };
      });
      const listener = new ListenerContainer(factory, {
        id: 'listener',
        queues: [queues].flat(),
        handlers,
        ...listenerOptions,
      });
      await listener.start();
      return listener;
    },
  };
}

export async function proxyTo(url: string): Promise<FaultProxy> {
  const proxy = await FaultProxy.start(url);
  onTestFinished(() => proxy.close());
  return proxy;
}

/** A plain amqplib channel, to play a program that knows nothing of Springhare. */
export async function foreignChannel(url: string) {
  const connection = await amqplib.connect(url, { noDelay: true });
  onTestFinished(() => connection.close());
  return connection.createConfirmChannel();
}

/** Something for a handler to wait at, until the test opens it. */
export function gate() {
  let open!: () => void;
  const passed = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, passed };
}

export const range = (length: number) => Array.from({ length }, (_, index) => index);

export const fail = (message = 'boom') => {
  throw new Error(message);
};

/** The error's code, or `resolved`. */
export const outcomeOf = (promise: Promise<unknown>) =>
  promise.then(
    () => 'resolved',
    (error) => error.code,
  );
