import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll } from 'vitest';

/** The broker that a contract test talks to. Its fields are set once the file's `beforeAll` hooks have run. */
export interface Target {
  url: string;
  managementUrl: string;
  stompPort: number;
  webStompUrl: string;
}

const env = process.env;

/** The version of the RabbitMQ under test, such as `4.2.5`, or `undefined` on the bundled broker. */
export const rabbitmqVersion = env.TEST_RABBITMQ_URL ? (env.TEST_RABBITMQ_VERSION ?? '4.2') : undefined;

/**
 * Gives a test file its broker: the RabbitMQ that `npm run test:rabbitmq` names, or else a bundled one of its own.
 * `options` go to `Broker.start`. A RabbitMQ is shared between files, so name everything with `unique`.
 */
export function useTarget(options = {}): Target {
  const target = {} as Target;
  let broker;
  beforeAll(async () => {
    if (env.TEST_RABBITMQ_URL) {
      target.url = env.TEST_RABBITMQ_URL;
      target.managementUrl = env.TEST_RABBITMQ_MANAGEMENT_URL!;
      target.stompPort = Number(env.TEST_RABBITMQ_STOMP_PORT);
      target.webStompUrl = env.TEST_RABBITMQ_WEB_STOMP_URL!;
      return;
    }
    const { Broker } = await import('springhare/broker');
    broker = await Broker.start({ port: 0, ...options });
    const { url, managementUrl, stompPort, webStompUrl } = broker;
    Object.assign(target, { url, managementUrl, stompPort, webStompUrl });
  });
  afterAll(() => broker?.close());
  return target;
}

export function unique(prefix: string): string {
  return `${prefix}.${randomUUID().slice(0, 8)}`;
}
