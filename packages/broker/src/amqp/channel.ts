import { REPLY_CODES, ReplyError } from '../model/errors.js';
import type { Message } from '../model/message.js';
import type { Channel, ChannelEvents } from '../model/session/channel.js';
import type { Session } from '../model/session/session.js';
import type { Reader } from '../model/wire/reader.js';
import { CHANNEL_METHODS } from './channel-methods.js';
import { writeClose } from './close.js';
import type { Connection } from './connection.js';
import type { FrameOutput } from './frame-output.js';
import { IncomingMessage } from './incoming-message.js';
import { FRAME_METHOD, Method } from './protocol.js';

/** The AMQP side of one channel: frames in, calls on the model's `Channel`, and frames out. */
export class AmqpChannel implements ChannelEvents {
  readonly model: Channel;
  /** What an empty queue name stands for. */
  lastQueue = '';
  private readonly output: FrameOutput;
  private readonly incoming: IncomingMessage;
  /** While a reply waits for the disk, the channel takes no frame, so that replies keep their order. */
  private waiting = false;

  constructor(
    readonly connection: Connection,
    readonly session: Session,
    readonly number: number,
  ) {
    this.output = connection.output;
    this.incoming = new IncomingMessage(connection.partialBodies);
    this.model = session.openChannel(number, this);
  }

  /** Returns false to have the frame offered again after `Connection.resume`. Throws what ends the connection. */
  frame(type: number, reader: Reader): boolean {
    if (this.waiting && type === FRAME_METHOD) return false;
    const { incoming, model } = this;
    const method = type === FRAME_METHOD && incoming.expects === type ? reader.uint32() : 0;
    if (model.closed) {
      this.whileClosing(method);
      return true;
    }
    const cause = incoming.expects === FRAME_METHOD ? method : Method.basicPublish;
    try {
      if (type !== incoming.expects) throw incoming.unexpected();
      if (type !== FRAME_METHOD) this.publish(incoming.add(reader));
      else if (method === Method.basicPublish) {
        if (!this.session.mayPublish()) return false;
        incoming.begin(reader);
      } else this.method(method, reader);
    } catch (error) {
      if (error instanceof ReplyError && !error.fatal) this.failed(error, cause);
      else this.connection.fail(error, cause);
    }
    return true;
  }

  /** Sends a method, whose fields `fields` writes. */
  reply(method: number, fields?: (output: FrameOutput) => unknown): void {
    this.connection.sendMethod(this.number, method, fields);
  }

  /** Runs `then` once all that was written is on disk, and takes no frame until then. */
  afterFlush(then: () => void): void {
    this.waiting = true;
    this.session.model.whenFlushed((error) => {
      this.waiting = false;
      if (error) this.connection.fail(new ReplyError('INTERNAL_ERROR', `cannot write to disk: ${error.message}`));
      else if (!this.session.closed) then();
      this.connection.resume();
    });
  }

  /** Closes the model's channel, and runs `then` once the confirms that it still owes have gone out. */
  close(then: () => void): void {
    this.incoming.reset();
    this.model.close();
    this.session.model.turn.run();
    if (this.waiting || this.model.confirms?.unconfirmed) this.afterFlush(then);
    else then();
  }

  /** Frees the channel's number. */
  release(): void {
    this.connection.channels.delete(this.number);
  }

  /** Sends a method that carries a message. Each such method has the exchange and the routing key among its fields. */
  replyWithContent(method: number, message: Message, before: (output: FrameOutput) => unknown, count?: number): void {
    const { output } = this;
    before(output.method(this.number, method));
    output.shortString(message.exchange).shortString(message.routingKey);
    if (count !== undefined) output.uint32(count);
    output.end().content(this.number, message).send();
  }

  confirmed(number: number, multiple: boolean, accepted: boolean): void {
    this.reply(accepted ? Method.basicAck : Method.basicNack, (output) =>
      output.uint64(number).uint8(Number(multiple)),
    );
  }

  returned(message: Message): void {
    this.replyWithContent(Method.basicReturn, message, (output) =>
      output.uint16(REPLY_CODES.NO_ROUTE).shortString('NO_ROUTE'),
    );
  }

  failed(error: ReplyError, cause = 0): void {
    this.session.model.logger.info(`Closing channel ${this.number} of ${this.session.name}: ${error.message}`);
    this.close(() => this.reply(Method.channelClose, (output) => writeClose(output, error, cause)));
  }

  private publish(message: Message | undefined): void {
    if (!message) return;
    if (this.incoming.immediate) throw new ReplyError('NOT_IMPLEMENTED', 'immediate=true');
    this.model.publish(message, this.incoming.mandatory);
  }

  private method(method: number, reader: Reader): void {
    if (method === Method.basicAck || method === Method.basicNack || method === Method.basicReject) {
      this.settle(method, reader);
      return;
    }
    const handler = CHANNEL_METHODS.get(method);
    if (!handler) throw new ReplyError('COMMAND_INVALID', 'unimplemented method');
    // The method must see what earlier frames have led to, and later frames what it leads to.
    const { turn } = this.session.model;
    turn.run();
    handler(this, reader);
    turn.run();
  }

  private settle(method: number, reader: Reader): void {
    const tag = reader.uint64();
    const bits = reader.uint8();
    reader.expectEnd();
    if (method === Method.basicAck) this.model.settle(tag, (bits & 1) !== 0, 'ack');
    else if (method === Method.basicNack) this.model.settle(tag, (bits & 1) !== 0, bits & 2 ? 'requeue' : 'reject');
    else this.model.settle(tag, false, bits & 1 ? 'requeue' : 'reject');
  }

  /** The client may have sent anything before it learnt of the close, or have closed at the same moment. */
  private whileClosing(method: number): void {
    if (method === Method.channelCloseOk) this.release();
    else if (method === Method.channelClose) this.reply(Method.channelCloseOk);
  }
}
