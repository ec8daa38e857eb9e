import { ReplyError } from '../model/errors.js';
import type { BrokerModel } from '../model/model.js';
import { Commands } from './commands.js';
import type { Frame } from './frame.js';
import { FrameParser } from './frame-parser.js';
import { watchIntervals } from './heart-beats.js';
import { connectedFrame, logIn } from './login.js';
import { Output } from './output.js';
import { Receipts } from './receipts.js';
import { FatalStompError, StompError } from './stomp-error.js';
import type { Transport } from './transport.js';

/** How long a client has to read the last frames before its socket is destroyed. */
const LINGER = 10_000;

/** One client, from its first byte to its last: reading, pausing, heart-beats and hanging up. */
export class Connection {
  private readonly parser: FrameParser;
  private readonly output: Output;
  private readonly receipts: Receipts;
  private commands: Commands | undefined;
  /** A SEND that waits for an alarm to end, with everything behind it. */
  private blockedFrame: Frame | undefined;
  /** The deadline for CONNECT, and after it the heart-beats. */
  private stopTimers: () => void;
  private paused = false;
  private inputEnded = false;
  private closed = false;
  private farewell: FatalStompError | undefined;

  constructor(
    private readonly model: BrokerModel,
    private readonly transport: Transport,
  ) {
    const { maxMessageSize, handshakeTimeout } = model.limits;
    this.parser = new FrameParser(maxMessageSize);
    this.output = new Output(transport, model.turn, () => this.readFrames());
    this.receipts = new Receipts(model, this.output, ({ message }) =>
      this.fail(new ReplyError('INTERNAL_ERROR', `could not write to disk: ${message}`)),
    );
    const late = (): void => this.fail(new FatalStompError('Bad CONNECT', `No CONNECT within ${handshakeTimeout} ms`));
    const deadline = setTimeout(late, handshakeTimeout);
    this.stopTimers = () => clearTimeout(deadline);
    transport.socket.once('close', () => {
      if (!this.inputEnded) this.close();
    });
  }

  receive(bytes: Buffer): void {
    if (this.closed) return;
    this.parser.push(bytes);
    this.readFrames();
  }

  /** The client has sent its last byte. What it sent is still carried out, but it is given no more messages. */
  endOfInput(): void {
    if (this.inputEnded) return;
    this.inputEnded = true;
    this.output.holdDeliveries();
    this.readFrames();
  }

  private readFrames(): void {
    while (!this.closed && !this.output.tooManyReplies) {
      try {
        const frame = this.blockedFrame ?? this.parser.next();
        if (!frame) break;
        const blocked = frame.command === 'SEND' && this.commands?.login.session.mayPublish() === false;
        this.blockedFrame = blocked ? frame : undefined;
        if (blocked) break;
        this.handle(frame);
      } catch (error) {
        this.fail(error);
      }
    }
    if (this.closed) return;
    this.setPaused(this.blockedFrame !== undefined || this.output.tooManyReplies);
    if (this.inputEnded && !this.paused) this.close();
  }

  private handle(frame: Frame): void {
    if (!this.commands) this.connect(frame);
    else this.commands.run(frame);
    if (frame.command === 'DISCONNECT') this.close();
  }

  private connect(frame: Frame): void {
    const { model, transport, output } = this;
    // The model must not be called from within its own events.
    const failLater = (error: ReplyError): void => {
      model.turn.defer({ deferred: false, run: () => this.fail(error) });
    };
    const login = logIn(frame, model, transport, {
      killed: failLater,
      unblocked: () => setImmediate(() => this.readFrames()),
    });
    output.session = login.session;
    this.commands = new Commands(login, output, this.receipts, failLater);
    output.reply(connectedFrame(login));

    this.stopTimers();
    this.stopTimers = watchIntervals(transport.socket, login.intervals, {
      idle: () => transport.beat(),
      dead: () => {
        this.warn('it missed its heart-beats');
        this.close();
      },
    });
  }

  private fail(error: unknown): void {
    if (error instanceof StompError && !(error instanceof FatalStompError)) {
      this.output.reply(error.toFrame());
      return;
    }
    if (!(error instanceof StompError || error instanceof ReplyError)) this.model.report(error);
    if (!this.farewell) {
      this.farewell = asFatal(error);
      if (!this.model.closing) this.warn(`${this.farewell.message}: ${this.farewell.detail.slice(0, 1000).trim()}`);
    }
    this.close();
  }

  private close(): void {
    if (this.closed) return;
    this.closed = true;
    this.stopTimers();
    this.commands?.close();
    // A socket that is closed with input unread is reset, and the client might lose the last frames.
    this.setPaused(false);
    this.receipts.afterwards(() => this.hangUp());
  }

  private hangUp(): void {
    const { socket } = this.transport;
    if (this.farewell) this.output.reply(this.farewell.toFrame());
    this.output.run();
    if (socket.destroyed) return;
    this.transport.end();
    const linger = setTimeout(() => socket.destroy(), LINGER);
    socket.once('close', () => clearTimeout(linger));
  }

  private setPaused(paused: boolean): void {
    if (paused === this.paused) return;
    this.paused = paused;
    if (paused) this.transport.pause();
    else this.transport.resume();
  }

  private warn(reason: string): void {
    const { protocol, socket } = this.transport;
    this.model.logger.warn(
      `Closing the ${protocol} connection from ${socket.remoteAddress}:${socket.remotePort}: ${reason}`,
    );
  }
}

function asFatal(error: unknown): FatalStompError {
  if (error instanceof FatalStompError) return error;
  if (error instanceof ReplyError) return new FatalStompError(error.code.toLowerCase(), error.message);
  return new FatalStompError('Processing error', "An unexpected error, which is in the broker's log");
}
