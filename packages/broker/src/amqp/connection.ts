import type { Socket } from 'node:net';
import { watchHeartbeat } from '../heartbeat.js';
import { ReplyError } from '../model/errors.js';
import { MIN_FRAME_MAX } from '../model/limits.js';
import type { BrokerModel } from '../model/model.js';
import type { Session } from '../model/session/session.js';
import { Reader } from '../model/wire/reader.js';
import { AmqpChannel } from './channel.js';
import { CLOSE_FIELDS, shortened, writeClose } from './close.js';
import { FrameOutput } from './frame-output.js';
import { describeFrame, type FrameHandler, FrameReader } from './frame-reader.js';
import { Handshake, unexpectedMethod } from './handshake.js';
import { PartialBodies } from './incoming-message.js';
import { readFields } from './method-fields.js';
import { FRAME_BODY, FRAME_HEARTBEAT, FRAME_METHOD, Method, PROTOCOL_HEADER } from './protocol.js';

/** How long a closing client has to answer, and to take what is left for it. */
const CLOSE_TIMEOUT = 10_000;
/** Deliveries wait for a slow client, but replies and returns cannot. With this much unsent, its methods wait instead. */
const STOP_READING_AT = 32 * 2 ** 20;
/** Direct replies come from other clients, so nothing can hold them back. */
const MAX_UNSENT = 128 * 2 ** 20;
/**
 * Node would read 2 MiB from a fast publisher before it looked at any other socket. Acks would wait, consumers would
 * idle, and messages would pile up that could have passed straight through.
 */
const INTAKE_PER_TURN = 256 * 1024;
/** Small messages cost more than their bytes. */
const INTAKE_PER_FRAME = 512;
const BUSY_CHUNK = 16 * 1024;
/** What clients of AMQP 0-9 send, which RabbitMQ takes too. */
const OLDER_HEADER = Buffer.from('AMQP\x01\x01\x00\x09', 'latin1');

/** One AMQP client. Whatever it sends, the worst that follows is that this connection closes. */
export class Connection implements FrameHandler {
  readonly output: FrameOutput;
  readonly partialBodies: PartialBodies;
  readonly channels = new Map<number, AmqpChannel>();
  private readonly frames: FrameReader = new FrameReader(this, MIN_FRAME_MAX);
  private readonly reader = new Reader(PROTOCOL_HEADER);
  private readonly handshake: Handshake;
  private readonly peer: string;
  private session: Session | undefined = undefined;
  private lastChannel: AmqpChannel | undefined = undefined;
  /** What has come of the protocol header, until it is whole. */
  private header: Buffer | undefined = Buffer.alloc(0);
  /** When `closing`, only the close handshake is read; when `ended`, nothing. */
  private state: 'open' | 'closing' | 'ended' = 'open';
  private intake = 0;
  private framesRead = 0;
  private deadline: NodeJS.Timeout;
  private stopHeartbeat: (() => void) | undefined = undefined;

  constructor(
    readonly socket: Socket,
    private readonly model: BrokerModel,
  ) {
    const { maxMessageSize, handshakeTimeout } = model.limits;
    this.peer = `${socket.remoteAddress}:${socket.remotePort}`;
    this.output = new FrameOutput(socket, {
      congested: () => {
        if (this.session) this.session.congested = true;
      },
      drained: () => {
        this.session?.resume();
        this.resume();
      },
      backlog: (unsent) => {
        if (unsent > MAX_UNSENT + maxMessageSize) this.drop(`it has left ${unsent} bytes unread`);
      },
    });
    this.partialBodies = new PartialBodies(maxMessageSize);
    this.handshake = new Handshake(this, model);
    this.deadline = setTimeout(() => this.drop(`its handshake took over ${handshakeTimeout} ms`), handshakeTimeout);
    socket.on('data', (chunk: Buffer) => this.read(chunk));
    // A reset is how many clients leave, and `close` follows.
    socket.on('error', () => {});
    socket.on('close', () => {
      this.state = 'ended';
      clearTimeout(this.deadline);
      this.stopHeartbeat?.();
      this.session?.close();
    });
  }

  frame(type: number, number: number, buffer: Buffer, start: number, end: number): boolean {
    const reader = this.reader.reset(buffer, start, end);
    this.framesRead++;
    if (this.state !== 'open') {
      if (this.state === 'closing' && type === FRAME_METHOD && number === 0) this.whileClosing(reader.uint32());
      return true;
    }
    if (type === FRAME_METHOD && this.output.unsent > STOP_READING_AT) return false;
    if (number !== 0 && type >= FRAME_METHOD && type <= FRAME_BODY && this.session) {
      let channel = this.lastChannel;
      if (channel?.number !== number || channel.model.closed) channel = this.lastChannel = this.channels.get(number);
      if (channel) return channel.frame(type, reader);
      this.openChannel(this.session, number, type, reader);
    } else if (number === 0 && type === FRAME_METHOD) this.method(reader.uint32(), reader);
    else if (number !== 0 || type !== FRAME_HEARTBEAT || end > start) {
      const known = (type >= FRAME_METHOD && type <= FRAME_BODY) || (type === FRAME_HEARTBEAT && end === start);
      const frame = describeFrame(type, buffer, start, end);
      this.fail(
        known ? new ReplyError('UNEXPECTED_FRAME', frame) : new ReplyError('FRAME_ERROR', `${frame}: unknown_frame`),
      );
    }
    return true;
  }

  sendMethod(channel: number, method: number, fields?: (output: FrameOutput) => unknown): void {
    this.output.method(channel, method);
    fields?.(this.output);
    this.output.end().send();
  }

  /** Whether the client announced a capability. */
  understands(capability: string): boolean {
    const capabilities = this.handshake.clientProperties.get('capabilities');
    return capabilities?.type === 'table' && capabilities.value.get(capability)?.value === true;
  }

  /** Goes on with the frames that were held back, once the model has finished what it is doing. */
  resume(): void {
    if (this.frames.stopped) queueMicrotask(() => this.read(undefined));
  }

  /** Closes the connection with an error. `cause` is the method that failed. */
  fail(problem: unknown, cause = 0): void {
    if (!(problem instanceof ReplyError)) this.model.report(problem);
    if (this.state !== 'open') return;
    const error = problem instanceof ReplyError ? problem : new ReplyError('INTERNAL_ERROR', 'see the broker log');
    const refused = error.code === 'ACCESS_REFUSED';
    if (!refused && !this.model.closing)
      this.model.logger.warn(`Closing the connection from ${this.peer}: ${error.message}`);
    this.close(() => {
      // Older clients take a hang-up here to mean a wrong password, and do not expect to be told.
      if (refused && !this.understands('authentication_failure_close')) this.end();
      else this.sendMethod(0, Method.connectionClose, (output) => writeClose(output, error, refused ? 0 : cause));
    });
  }

  private read(chunk: Buffer | undefined): void {
    if (this.state === 'ended') return;
    try {
      if (!chunk) this.frames.resume();
      else if (this.header) this.readHeader(Buffer.concat([this.header, chunk]));
      else this.frames.push(chunk);
    } catch (error) {
      // Where the next frame starts is unknown, so there is no use in waiting for an answer.
      this.fail(error);
      this.state = 'ended';
      this.afterConfirms(() => this.end());
    }
    this.model.turn.run();
    if (chunk && chunk.length > BUSY_CHUNK) this.countIntake(chunk.length + this.framesRead * INTAKE_PER_FRAME);
    this.framesRead = 0;
    this.regulate();
  }

  private countIntake(bytes: number): void {
    if (this.intake === 0) {
      setImmediate(() => {
        this.intake = 0;
        this.regulate();
      });
    }
    this.intake += bytes;
  }

  private regulate(): void {
    if (this.intake >= INTAKE_PER_TURN || (this.frames.stopped && this.state === 'open')) this.socket.pause();
    else if (this.socket.isPaused()) this.socket.resume();
  }

  private readHeader(bytes: Buffer): void {
    const header = bytes.subarray(0, PROTOCOL_HEADER.length);
    this.header = header.length < PROTOCOL_HEADER.length ? header : undefined;
    if (this.header) return;
    if (header.equals(PROTOCOL_HEADER) || header.equals(OLDER_HEADER)) {
      this.handshake.start();
      this.frames.push(bytes.subarray(header.length));
      return;
    }
    const guess = header[0] === 0x16 ? ' It looks like TLS.' : '';
    this.model.logger.warn(`Closing the connection from ${this.peer}: it does not speak AMQP 0-9-1.${guess}`);
    this.output.bytes(PROTOCOL_HEADER);
    this.end();
  }

  private method(method: number, reader: Reader): void {
    try {
      if (method === Method.connectionClose) {
        readFields(reader, CLOSE_FIELDS);
        this.close(() => this.acknowledgeClose());
      } else if (!this.session) {
        const vhost = this.handshake.method(method, reader);
        this.frames.frameMax = this.output.frameMax = this.handshake.frameMax;
        if (vhost !== undefined) this.open(vhost);
      } else if (method === Method.connectionUpdateSecret) {
        // Only backends whose secrets expire have a use for it.
        readFields(reader, { secret: 'longstr', reason: 'shortstr' });
        this.sendMethod(0, Method.connectionUpdateSecretOk);
      } else throw unexpectedMethod('running');
    } catch (error) {
      this.fail(error, method === Method.connectionTuneOk ? Method.connectionTune : method);
    }
  }

  private open(vhost: string): void {
    const { socket } = this;
    const { user, authMechanism, clientProperties, heartbeat, frameMax, channelMax } = this.handshake;
    const tls = 'encrypted' in socket;
    this.session = this.model.openSession({
      user,
      vhost,
      connection: {
        protocol: 'AMQP 0-9-1',
        socket,
        tls,
        authMechanism,
        clientProperties,
        heartbeat,
        frameMax,
        channelMax,
      },
      events: {
        killed: (error) => this.fail(error),
        blocked: (reason) => this.notify(Method.connectionBlocked, (output) => output.shortString(shortened(reason))),
        unblocked: () => {
          this.notify(Method.connectionUnblocked);
          this.resume();
        },
      },
    });
    clearTimeout(this.deadline);
    this.sendMethod(0, Method.connectionOpenOk, (output) => output.shortString(''));
    if (heartbeat === 0) return;
    this.stopHeartbeat = watchHeartbeat(socket, heartbeat, {
      idle: () => this.output.heartbeat().flush(),
      dead: () => this.drop(`it missed its heartbeats, with a timeout of ${heartbeat} s`),
    });
  }

  private notify(method: number, fields?: (output: FrameOutput) => unknown): void {
    if (this.understands('connection.blocked')) this.sendMethod(0, method, fields);
  }

  private openChannel(session: Session, number: number, type: number, reader: Reader): void {
    const method = type === FRAME_METHOD ? reader.uint32() : 0;
    const { channelMax } = this.handshake;
    if (this.channels.size >= channelMax) {
      const opened = `number of channels opened (${this.channels.size})`;
      this.fail(new ReplyError('NOT_ALLOWED', `${opened} has reached the negotiated channel_max (${channelMax})`));
    } else if (type !== FRAME_METHOD) {
      this.fail(new ReplyError('UNEXPECTED_FRAME', 'expected method frame, got non method frame instead'));
    } else if (method !== Method.channelOpen) {
      this.fail(new ReplyError('CHANNEL_ERROR', "expected 'channel.open'"), method);
    } else {
      this.channels.set(number, new AmqpChannel(this, session, number));
      this.sendMethod(number, Method.channelOpenOk, (output) => output.longString(''));
    }
  }

  private close(then: () => void): void {
    this.state = 'closing';
    this.session?.close();
    this.allowClosingTime();
    this.resume();
    this.afterConfirms(then);
  }

  /** A client that learns which publishes were taken need not send them again. */
  private afterConfirms(then: () => void): void {
    for (const { model } of this.channels.values()) model.confirms?.run();
    const owed = [...this.channels.values()].some(({ model }) => model.confirms?.unconfirmed);
    if (owed) this.model.whenFlushed(then);
    else then();
  }

  private whileClosing(method: number): void {
    if (method === Method.connectionCloseOk) this.end();
    else if (method === Method.connectionClose) this.afterConfirms(() => this.acknowledgeClose());
  }

  /** As on RabbitMQ, the client hangs up. Go's would report an error if the socket ended before it had read this. */
  private acknowledgeClose(): void {
    this.sendMethod(0, Method.connectionCloseOk);
    this.fallSilent();
  }

  private end(): void {
    this.fallSilent();
    this.socket.end();
  }

  private fallSilent(): void {
    this.state = 'ended';
    this.allowClosingTime();
    this.output.flush();
  }

  private allowClosingTime(): void {
    clearTimeout(this.deadline);
    if (!this.socket.destroyed) this.deadline = setTimeout(() => this.socket.destroy(), CLOSE_TIMEOUT);
  }

  private drop(reason: string): void {
    if (this.socket.destroyed) return;
    this.model.logger.warn(`Dropping the connection from ${this.peer}: ${reason}.`);
    this.state = 'ended';
    this.socket.destroy();
  }
}
