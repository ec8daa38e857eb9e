import { type Fields, type MethodName, methodFrame, Wire } from '../../../test/support/wire/index.js';
import { scan } from '../broker/scanner.js';

export const BATCH = 500;
const UNCONFIRMED = 4000;
export const persistent = { deliveryMode: 2 };
const basicAck = (60 << 16) | 80;
export const basicDeliver = (60 << 16) | 60;

export type Call = [name: MethodName, fields?: Fields];

/** Sends every call at once, and waits for every answer. */
export async function callAll(wire: Wire, calls: Call[]): Promise<Fields[]> {
  wire.socket.write(Buffer.concat(calls.map(([name, fields]) => methodFrame(1, name, fields))));
  const answers: Fields[] = [];
  for (const [name] of calls) {
    const answer = await wire.take();
    if (answer.name !== `${name}-ok`) throw new Error(`${name} got ${JSON.stringify(answer)}`);
    answers.push(answer.fields);
  }
  return answers;
}

export async function callOnce(url: string, calls: Call[]): Promise<Fields[]> {
  const wire = await Wire.open(url);
  const answers = await callAll(wire, calls);
  await wire.close();
  return answers;
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Publishes `count` messages, going round `frames`, and waits for their confirms. */
export async function publish(url: string, setUp: Call[], frames: Buffer[], count: number): Promise<void> {
  const wire = await Wire.open(url);
  await callAll(wire, [...setUp, ['confirm.select']]);
  const batches = times(frames.length / BATCH, (batch) =>
    Buffer.concat(frames.slice(batch * BATCH, (batch + 1) * BATCH)),
  );
  let sent = 0;
  let confirmed = 0;
  await new Promise<void>((resolve) => {
    const advance = (): void => {
      for (; sent < Math.min(count, confirmed + UNCONFIRMED); sent += BATCH) {
        wire.socket.write(batches[(sent / BATCH) % batches.length] as Buffer);
      }
      if (confirmed === count) resolve();
    };
    const method = (bytes: Buffer, at: number): void => {
      if (bytes.readUInt32BE(at) === basicAck) confirmed = bytes.readUIntBE(at + 6, 6);
    };
    scan(wire.socket, { method, body() {}, drained: advance });
    advance();
  });
  wire.socket.destroy();
}
