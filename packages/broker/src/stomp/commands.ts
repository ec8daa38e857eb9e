import type { ReplyError } from '../model/errors.js';
import { Message } from '../model/message.js';
import type { Channel } from '../model/session/channel.js';
import { type Destination, destinationOf, TEMP_QUEUE } from './destination.js';
import { type Frame, headerLine } from './frame.js';
import { invalidHeader } from './headers.js';
import { type Login, trimHeaders } from './login.js';
import { propertiesOf } from './message-headers.js';
import type { Output } from './output.js';
import { Queues } from './queues.js';
import type { Receipts } from './receipts.js';
import { FatalStompError, StompError } from './stomp-error.js';
import { Subscriptions } from './subscriptions.js';
import { Transactions } from './transactions.js';

/** Carries out the frames of a client that has logged in. It refuses by throwing a `StompError` or a `ReplyError`. */
export class Commands {
  private readonly channel: Channel;
  private readonly queues: Queues;
  private readonly subscriptions: Subscriptions;
  private readonly transactions: Transactions;
  /** The model's count of durable writes before the present frame. */
  private writesBefore = 0;
  private lastSend: { text: string | undefined; destination: Destination } | undefined;

  constructor(
    readonly login: Login,
    private readonly output: Output,
    private readonly receipts: Receipts,
    failed: (error: ReplyError) => void,
  ) {
    const { session } = login;
    this.channel = session.openChannel(1, { failed });
    this.queues = new Queues(session);
    this.subscriptions = new Subscriptions(login, this.channel, this.queues, output);
    this.transactions = new Transactions(session.model.memory);
  }

  run(frame: Frame): void {
    if (this.login.version === '1.0') trimHeaders(frame);
    this.writesBefore = this.login.session.model.durableWrites;
    if (frame.command === 'SEND') {
      this.send(frame);
      return;
    }
    this.dispatch(frame);
    const receipt = frame.headers.get('receipt');
    this.done(receipt);
    if (receipt === undefined || frame.command !== 'SUBSCRIBE') return;
    // As on RabbitMQ, a subscription's receipt comes before its first message.
    this.output.holdDeliveries();
    this.receipts.afterwards(() => this.output.releaseDeliveries());
  }

  close(): void {
    this.transactions.abortAll();
    this.login.session.close();
  }

  private dispatch(frame: Frame): void {
    switch (frame.command) {
      case 'ACK':
      case 'NACK': {
        const settle = this.subscriptions.settlement(frame);
        if (frame.headers.has('transaction')) this.transactions.add(frame, settle);
        else settle();
        break;
      }
      case 'SUBSCRIBE':
        this.subscriptions.subscribe(frame);
        break;
      case 'UNSUBSCRIBE':
        this.subscriptions.unsubscribe(frame);
        break;
      case 'BEGIN':
        this.transactions.begin(frame);
        break;
      case 'COMMIT':
        this.transactions.commit(frame);
        break;
      case 'ABORT':
        this.transactions.abort(frame);
        break;
      case 'DISCONNECT':
        break;
      case 'CONNECT':
      case 'STOMP':
        throw new FatalStompError('Illegal command', 'You are already logged in');
      default:
        throw new StompError('Bad command', `Could not interpret command "${frame.command}"\n`);
    }
  }

  private send(frame: Frame): void {
    const { headers } = frame;
    if (headers.has('message-id')) throw invalidHeader("'message-id' is not allowed on 'SEND'.\n");
    const text = headers.get('destination');
    if (!this.lastSend || this.lastSend.text !== text) this.lastSend = { text, destination: destinationOf(frame) };
    const { destination } = this.lastSend;
    const properties = propertiesOf(frame);
    this.queues.prepare(destination, frame);
    if (properties.replyTo?.startsWith(TEMP_QUEUE))
      properties.replyTo = this.subscriptions.replyQueue(properties.replyTo);
    const message = Message.of(destination.exchange, destination.routingKey, properties, frame.body);
    const receipt = headers.get('receipt');
    if (!headers.has('transaction')) {
      this.publish(message, receipt, receipt !== undefined);
      return;
    }
    this.transactions.add(frame, () => this.publish(message, receipt, true), message);
    this.done(undefined);
  }

  private publish(message: Message, receipt: string | undefined, reportRejection: boolean): void {
    if (this.channel.publish(message) === 'rejected' && reportRejection) {
      const receiptLine = receipt === undefined ? '' : headerLine('receipt-id', receipt);
      throw new FatalStompError('Message rejected', 'A queue that is full refused the message.\n', receiptLine);
    }
    this.done(receipt);
  }

  private done(receipt: string | undefined): void {
    if (this.login.session.model.durableWrites !== this.writesBefore) this.receipts.wrote = true;
    if (receipt !== undefined) this.receipts.send(receipt);
  }
}
