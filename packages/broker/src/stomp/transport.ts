import type { Socket } from 'node:net';
import type { OutgoingFrame } from './frame.js';

/** What carries a connection's frames: a TCP socket, or a WebSocket on one. */
export interface Transport {
  readonly protocol: 'STOMP' | 'Web STOMP';
  /** For its addresses, its byte counts and its back-pressure. */
  readonly socket: Socket;
  write(frames: readonly OutgoingFrame[]): void;
  beat(): void;
  isWritable(): boolean;
  pause(): void;
  resume(): void;
  /** Hangs up after what was written. */
  end(): void;
}
