import { Access } from '../../src/access/index.js';
import { EMPTY_TABLE, toTable } from '../../src/model/fields.js';
import { resolveLimits } from '../../src/model/limits.js';
import { BrokerModel } from '../../src/model/model.js';

export const DAY = 24 * 3600_000;

/** Moves only when told to, and stops at each deadline on the way. */
export class ManualClock {
  private time = Date.UTC(2030, 0, 1);
  private call?: { time: number; callback: () => void };

  now() {
    return this.time;
  }

  schedule(delay, callback) {
    this.call = { time: this.time + delay, callback };
    return () => {
      this.call = undefined;
    };
  }

  /** Jumps, and makes only the call that is then due. */
  wakeOnce(milliseconds) {
    this.time += milliseconds;
    const { call } = this;
    if (!call || call.time > this.time) return;
    this.call = undefined;
    call.callback();
  }

  advance(milliseconds) {
    const end = this.time + milliseconds;
    for (let call = this.call; call && call.time <= end; call = this.call) {
      this.call = undefined;
      this.time = Math.max(this.time, call.time);
      call.callback();
    }
    this.time = end;
  }
}

export function recordingLogger() {
  const lines = { info: [] as string[], warn: [] as string[], error: [] as string[] };
  const to = (level) => (line) => lines[level].push(line);
  return { lines, info: to('info'), warn: to('warn'), error: to('error') };
}

/** A model with no sockets, and a session of `guest` on it. */
export function createModel(limits = {}) {
  const [clock, logger, access] = [new ManualClock(), recordingLogger(), new Access()];
  const model = new BrokerModel({ access, clock, logger, limits: resolveLimits(limits) });
  model.restore();
  const vhost = model.addVhost({ name: '/' });
  const session = model.openSession({ user: 'guest', vhost: '/' });
  const declareQueue = (name, args = {}) =>
    vhost.declareQueue({ name, durable: true, autoDelete: false, arguments: toTable(args) });
  return { model, vhost, session, clock, logger, access, declareQueue };
}

export function createRouter(type, args = {}) {
  const flags = { durable: false, autoDelete: false, internal: false };
  return type.create({ name: 'x', type: type.name, ...flags, arguments: toTable(args) });
}

export function binding(destination, routingKey, args = EMPTY_TABLE) {
  return { source: 'x', destination, destinationType: 'queue' as const, routingKey, arguments: args };
}
