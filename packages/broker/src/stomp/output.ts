import type { Session } from '../model/session/session.js';
import type { Task, Turn } from '../model/turn.js';
import type { OutgoingFrame } from './frame.js';
import type { Transport } from './transport.js';

/** Deliveries stop when this many bytes wait to be written. */
const DELIVERY_BACKLOG = 1024 * 1024;
/** Reading stops when this many bytes of receipts and errors do. */
const REPLY_BACKLOG = 1024 * 1024;

/** Writes a connection's frames once a turn, and bounds what a client that does not read can pile up. */
export class Output implements Task {
  deferred = false;
  session: Session | undefined;
  private frames: OutgoingFrame[] = [];
  /** Bytes since the socket was last seen to keep up. */
  private deliveryBytes = 0;
  private replyBytes = 0;
  private holds = 0;

  constructor(
    private readonly transport: Transport,
    private readonly turn: Turn,
    private readonly onRoom: () => void,
  ) {
    for (const event of ['drain', 'close']) transport.socket.on(event, () => this.drained());
  }

  get tooManyReplies(): boolean {
    return this.replyBytes > REPLY_BACKLOG;
  }

  reply(frame: OutgoingFrame): void {
    this.replyBytes += frame.size;
    this.frames.push(frame);
    this.turn.defer(this);
  }

  deliver(frame: OutgoingFrame): void {
    this.deliveryBytes += frame.size;
    if (this.deliveryBytes > DELIVERY_BACKLOG && this.session) this.session.congested = true;
    this.frames.push(frame);
    this.turn.defer(this);
  }

  holdDeliveries(): void {
    this.holds++;
    if (this.session) this.session.congested = true;
  }

  releaseDeliveries(): void {
    this.holds--;
    this.resumeDeliveries();
  }

  run(): void {
    const { frames, transport } = this;
    this.frames = [];
    // A socket that is closing takes nothing, and must not look like a fast reader.
    if (!transport.isWritable()) this.holdDeliveries();
    else if (frames.length > 0) transport.write(frames);
    if (!transport.socket.writableNeedDrain) this.drained();
  }

  private drained(): void {
    const waiting = this.tooManyReplies || this.session?.congested;
    this.deliveryBytes = this.replyBytes = 0;
    if (!waiting) return;
    // Not at once, or a fast reader of a long queue would keep every other connection waiting.
    setImmediate(() => {
      this.resumeDeliveries();
      this.onRoom();
    });
  }

  private resumeDeliveries(): void {
    if (this.holds === 0 && this.deliveryBytes <= DELIVERY_BACKLOG) this.session?.resume();
  }
}
