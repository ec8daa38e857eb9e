import { connect } from 'amqplib';
import { expect, onTestFinished } from 'vitest';
import { Wire } from '../../../../test/support/wire/index.js';
import { Broker } from '../../src/index.js';
import { ManualClock, recordingLogger } from '../model/support.js';

/** A broker for one test, on a manual clock. The test fails if it logs an unexpected error. */
export async function startBroker(options = {}) {
  const [clock, logger] = [new ManualClock(), recordingLogger()];
  const broker = await Broker.start({ port: 0, clock, logger, ...options });
  const wires: Wire[] = [];
  onTestFinished(async () => {
    for (const wire of wires) wire.socket.destroy();
    await broker.close();
    expect(logger.lines.error).toEqual([]);
  });
  return {
    broker,
    clock,
    log: logger.lines,
    queue: (name) => broker.model.vhosts.get('/')!.queue(name),
    /** A raw client, with channel 1 open unless `open` is false. */
    async wire(open = true) {
      wires.push(open ? await Wire.open(broker.url) : new Wire(broker.url));
      return wires.at(-1)!;
    },
    async client(url = broker.url) {
      const connection = (await connect(url, { noDelay: true })).on('error', () => {});
      const channel = (await connection.createConfirmChannel()).on('error', () => {});
      const publish = (exchange, key, body, properties = {}) =>
        new Promise<void>((resolve, reject) => {
          channel.publish(exchange, key, Buffer.from(body), properties, (error) => (error ? reject(error) : resolve()));
        });
      return { connection, channel, publish };
    },
  };
}

/** The reply text of the next close of a channel or the connection. */
export async function closeText(wire: Wire) {
  return (await wire.take(({ name }) => name.endsWith('.close'))).fields.replyText;
}
