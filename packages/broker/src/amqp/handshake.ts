import { CLUSTER_NAME, RABBITMQ_VERSION } from '../identity.js';
import { ReplyError } from '../model/errors.js';
import { EMPTY_TABLE, type FieldTable, textOf, toTable } from '../model/fields.js';
import { MIN_FRAME_MAX } from '../model/limits.js';
import type { BrokerModel } from '../model/model.js';
import type { Reader } from '../model/wire/reader.js';
import { decodeTable, writeTable } from '../model/wire/table.js';
import { Writer } from '../model/wire/writer.js';
import type { Connection } from './connection.js';
import { readFields } from './method-fields.js';
import { Method } from './protocol.js';

const CAPABILITIES = [
  'publisher_confirms',
  'exchange_exchange_bindings',
  'basic.nack',
  'consumer_cancel_notify',
  'connection.blocked',
  'consumer_priorities',
  'authentication_failure_close',
  'per_consumer_qos',
  'direct_reply_to',
  'undelivered_notices',
];

const SERVER_PROPERTIES = toTable({
  capabilities: Object.fromEntries(CAPABILITIES.map((name) => [name, true])),
  cluster_name: CLUSTER_NAME,
  copyright: 'Copyright (c) the Springhare authors',
  implementation: 'Springhare',
  information: 'Springhare, an independent broker that is compatible with RabbitMQ. MIT licence.',
  platform: `Node.js ${process.versions.node}`,
  // Clients use RabbitMQ's extensions and its meaning of prefetch only when they see this product and a late version.
  product: 'RabbitMQ',
  version: RABBITMQ_VERSION,
});

export function unexpectedMethod(state: string): ReplyError {
  return new ReplyError('CHANNEL_ERROR', `unexpected method in connection state ${state}`);
}

function credentialsOf(mechanism: string, response: Buffer): (string | undefined)[] {
  if (mechanism === 'ANONYMOUS') return ['guest', 'guest'];
  if (mechanism === 'PLAIN') return response.toString().split('\0').slice(1, 3);
  if (mechanism !== 'AMQPLAIN')
    throw new ReplyError('COMMAND_INVALID', `unknown authentication mechanism '${mechanism}'`);
  const table = decodeTable(new Writer().uint32(response.length).bytes(response).finish());
  return [textOf(table.get('LOGIN')), textOf(table.get('PASSWORD'))];
}

function negotiated(name: string, value: number, least: number, most: number): number {
  if (value >= least && value <= most) return value;
  const unlimited = value === 0 && name === 'channel_max' ? ' (no limit)' : '';
  const bound =
    value > most || value === 0
      ? `higher than the maximum allowed value (${most})`
      : `lower than the minimum allowed value (${least})`;
  throw new ReplyError('NOT_ALLOWED', `negotiated ${name} = ${value}${unlimited} is ${bound}`);
}

/** The methods from `connection.start` to `connection.open`, and what they settle. */
export class Handshake {
  state: 'starting' | 'tuning' | 'opening' | 'running' = 'starting';
  clientProperties: FieldTable = EMPTY_TABLE;
  authMechanism = '';
  user = '';
  channelMax = 0;
  frameMax = MIN_FRAME_MAX;
  heartbeat = 0;

  constructor(
    private readonly connection: Connection,
    private readonly model: BrokerModel,
  ) {}

  start(): void {
    this.connection.sendMethod(0, Method.connectionStart, (output) =>
      writeTable(output.uint8(0).uint8(9), SERVER_PROPERTIES)
        .longString('PLAIN AMQPLAIN ANONYMOUS')
        .longString('en_US'),
    );
  }

  /** Returns the vhost once the client has asked for one. */
  method(method: number, reader: Reader): string | undefined {
    if (this.state === 'starting' && method === Method.connectionStartOk) this.logIn(reader);
    else if (this.state === 'tuning' && method === Method.connectionTuneOk) this.tune(reader);
    else if (this.state === 'opening' && method === Method.connectionOpen) {
      this.state = 'running';
      return readFields(reader, { vhost: 'shortstr', capabilities: 'shortstr', insist: 'bit' }).vhost;
    } else throw unexpectedMethod(this.state);
    return undefined;
  }

  private logIn(reader: Reader): void {
    const layout = { properties: 'table', mechanism: 'shortstr', response: 'longstr', locale: 'shortstr' } as const;
    const { properties, mechanism, response } = readFields(reader, layout);
    const { access, limits, logger } = this.model;
    this.clientProperties = properties;
    this.authMechanism = mechanism;
    const [user, password] = credentialsOf(mechanism, response);
    const address = this.connection.socket.remoteAddress ?? '';
    if (user === undefined || password === undefined) {
      throw new ReplyError('SYNTAX_ERROR', `the ${mechanism} response lacks a user name or a password`);
    }
    if (!access.authenticate(user, password, address)) {
      const hint = user === 'guest' ? ', or guest is not on loopback' : '';
      logger.warn(`Login as '${user}' from ${address} refused: the user or the password is wrong${hint}.`);
      const text = `Login was refused using authentication mechanism ${mechanism}. For details see the broker logfile.`;
      throw new ReplyError('ACCESS_REFUSED', text);
    }
    this.user = user;
    this.state = 'tuning';
    this.connection.sendMethod(0, Method.connectionTune, (output) =>
      output.uint16(limits.channelMax).uint32(limits.frameMax).uint16(limits.heartbeat),
    );
  }

  private tune(reader: Reader): void {
    const asked = readFields(reader, { channelMax: 'short', frameMax: 'long', heartbeat: 'short' });
    const { limits } = this.model;
    this.frameMax = negotiated('frame_max', asked.frameMax, MIN_FRAME_MAX, limits.frameMax);
    this.channelMax = negotiated('channel_max', asked.channelMax, 1, limits.channelMax);
    this.heartbeat = asked.heartbeat;
    this.state = 'opening';
  }
}
