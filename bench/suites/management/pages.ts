import { call, request } from './call.js';

const POLL_PERIOD = 2000;

/** What the console's three dearest pages ask for: the overview, the queues by rate, and the topology. */
const POLLED = [
  '/overview?lengths_age=600&lengths_incr=10&msg_rates_age=600&msg_rates_incr=10',
  '/queues/%2F?page=1&page_size=50&sort=message_stats.publish_details.rate&sort_reverse=true',
  '/springhare/topology/%2F',
];

let stop: () => Promise<unknown>;

/** Acts as if all three were open at once, beside a live tail of the exchange. */
export async function open(managementUrl: string, exchange: string): Promise<void> {
  const hangUp = new AbortController();
  const tail = await request(managementUrl, `/springhare/tail/%2F/${exchange}`, { signal: hangUp.signal });
  tail.body?.pipeTo(new WritableStream()).catch(() => {});
  const polls: Promise<string>[] = [];
  const poll = (): unknown => polls.push(...POLLED.map((path) => call(managementUrl, 'GET', path)));
  let timer = setTimeout(function again(): void {
    poll();
    timer = setTimeout(again, POLL_PERIOD);
  }, POLL_PERIOD / 2);
  stop = () => {
    clearTimeout(timer);
    hangUp.abort();
    return Promise.all(polls);
  };
}

export async function close(): Promise<void> {
  await stop();
}
