import { ListenerContainer, Queue } from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { onTestFinished } from 'vitest';

export const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];

export interface Call {
  n: number;
  key: number;
  /** Since the start of the test. */
  at: number;
  retryCount: number;
}

/** A queue of `{ n, key }` on the test clock, and the books of a listener's calls. */
export async function setUp(queueOptions = {}, kitOptions = {}) {
  const kit = await RabbitTest.start({
    components: [],
    rabbitmq: { logLevel: 'error' },
    timeout: 20_000,
    ...kitOptions,
  });
  onTestFinished(() => kit.close());
  kit.allowFailures();
  const { connectionFactory, admin } = kit.app.connection();
  await admin.declareQueue(new Queue('work', queueOptions));
  const start = kit.clock.now();
  const now = () => kit.clock.now() - start;
  const [calls, done]: Call[][] = [[], []];
  const events = { breaker: [], retried: [], parked: [] } as Record<string, any[]>;
  for (const [name, seen] of Object.entries(events))
    connectionFactory.events.on(name as 'lost', (event) => seen.push({ ...event, at: now() }));
  let sent = 0;

  return {
    kit,
    now,
    calls,
    done,
    events,
    admin,
    advance: (time) => kit.clock.advance(time),
    ready: async () => (await admin.getQueueInfo('work'))!.messageCount,
    parked: () => events.parked.map(({ message }) => JSON.parse(message.body).n).sort((a, b) => a - b),

    /** `keyOf` is a function of the message's number, or a count of keys that take turns. */
    send: (count, keyOf: any = 1, template = kit.template) =>
      Promise.all(
        Array.from({ length: count }, () => {
          const n = sent++;
          return template.convertAndSend('work', { n, key: typeof keyOf === 'number' ? n % keyOf : keyOf(n) });
        }),
      ),

    /** `work` gets each payload, and then the parameters of `more`. A batch fails if any of its items does. */
    async listen(options, work: any = () => {}, more: string[] = []) {
      const invoke = async (payload, message, ...rest) => {
        const made = [payload].flat().map((each, index) => {
          const { retryCount } = [message].flat()[index].properties;
          return { ...each, at: now(), retryCount };
        });
        calls.push(...made);
        for (const each of made) await work(each, ...rest);
        done.push(...made);
      };
      const parameters = ['payload', 'message', ...more].map((kind) => ({ kind })) as any;
      const handlers = [{ name: 'work', parameters, invoke }];
      const listener = new ListenerContainer(connectionFactory, { id: 'work', queues: ['work'], handlers, ...options });
      await listener.start();
      return listener;
    },
  };
}

export const byKey = ({ key }) => key;
export const numbersOf = (calls: Call[]) => calls.map(({ n }) => n);
export const range = (length: number) => Array.from({ length }, (_, index) => index);
export const sorted = (calls: Call[]) => numbersOf(calls).sort((a, b) => a - b);

/** The calls that came after a later one of their key. */
export function outOfOrder(calls: Call[]): number[] {
  const latest = new Map();
  return numbersOf(
    calls.filter(({ n, key }) => {
      const isLate = n < latest.get(key);
      if (!isLate) latest.set(key, n);
      return isLate;
    }),
  );
}

export const failIf = (condition: unknown) => {
  if (condition) throw new Error('down');
};
