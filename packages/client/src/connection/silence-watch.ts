import type { Socket } from 'node:net';
import type { ProbeResult } from './probe.js';

// Time is counted in ticks of the event loop's watch, four a second. They stop while a handler blocks the loop.
const TICKS_A_SECOND = 4;
const PING_EVERY = 2 * TICKS_A_SECOND;
const DOUBT_AFTER = 5 * TICKS_A_SECOND;
const NODE_SILENT_AFTER = 10 * TICKS_A_SECOND;
const CONNECTION_SILENT_AFTER = 20 * TICKS_A_SECOND;
/** A ping waits behind what was written before it, on a link that may be this slow. */
const SLOWEST_BYTES_A_TICK = 1024;

export interface Watched {
  readonly socket: Pick<Socket, 'bytesRead' | 'bytesWritten'>;
  /** The bytes that wait for room in the kernel's buffer. */
  writeQueue(): number;
  /** Makes a round trip on the connection. */
  ping(): Promise<void>;
  /** Tries a new connection to the same address. */
  probe(): Promise<ProbeResult>;
  giveUp(reason: string): void;
}

/**
 * Notices a dead connection long before heartbeats would. Pings keep a healthy one from ever being silent, unless the
 * broker has stopped reading it or a large message is in their way. A new connection tells those from a dead node.
 */
export class SilenceWatch {
  /** A broker that blocks publishers reads no pings. */
  blocked = false;
  private bytesRead = 0;
  private writeQueue = 0;
  /** How much of what was written the broker is known to have read. */
  private bytesThrough = 0;
  private connectionSilence = 0;
  private nodeSilence = 0;
  private sincePing = 0;
  private pinging = false;
  private asking = false;
  /** Whether the last probe of this silence was refused. */
  private refused = false;

  constructor(private readonly watched: Watched) {}

  tick(): void {
    const { bytesRead, bytesWritten } = this.watched.socket;
    const writeQueue = this.watched.writeQueue();
    // A full buffer gets room only when the other side has acknowledged some of it.
    const draining = this.writeQueue > 0 && writeQueue !== this.writeQueue;
    if (bytesRead !== this.bytesRead || draining || this.blocked) this.endSilence();
    this.bytesRead = bytesRead;
    this.writeQueue = writeQueue;
    this.connectionSilence++;
    this.nodeSilence++;
    const timeToCross = (bytesWritten - this.bytesThrough) / SLOWEST_BYTES_A_TICK;
    if (this.nodeSilence > NODE_SILENT_AFTER) {
      this.watched.giveUp(`The node has been silent for ${NODE_SILENT_AFTER / TICKS_A_SECOND} s`);
    } else if (this.refused && this.connectionSilence > NODE_SILENT_AFTER + timeToCross) {
      this.watched.giveUp('The connection has fallen silent, and the address refuses new ones');
    } else if (this.connectionSilence > CONNECTION_SILENT_AFTER + timeToCross) {
      this.watched.giveUp('The connection has fallen silent, though the address takes new ones');
    } else {
      if (++this.sincePing >= PING_EVERY && !this.pinging && !this.blocked) void this.ping(bytesWritten);
      if (this.nodeSilence >= DOUBT_AFTER && this.nodeSilence % TICKS_A_SECOND === 0 && !this.asking) void this.ask();
    }
  }

  private endSilence(): void {
    this.connectionSilence = this.nodeSilence = 0;
    this.refused = false;
  }

  private async ping(bytesAhead: number): Promise<void> {
    this.pinging = true;
    this.sincePing = 0;
    try {
      await this.watched.ping();
      this.bytesThrough = bytesAhead;
    } catch {
      // With no channel left for a ping, silence means nothing.
      this.endSilence();
    }
    this.pinging = false;
  }

  private async ask(): Promise<void> {
    this.asking = true;
    const result = await this.watched.probe().catch((): ProbeResult => 'silent');
    if (result !== 'silent') this.nodeSilence = 0;
    this.refused = result === 'refused';
    this.asking = false;
  }
}
