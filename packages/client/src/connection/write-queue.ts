import type { Socket } from 'node:net';

interface Handle {
  readonly writeQueueSize?: number;
  /** The TCP handle below a TLS one. */
  readonly _parent?: Handle;
}

/**
 * The bytes of the present write that the kernel has had no room for. Node's own idle timeout reads this too, since the
 * public `writableLength` stands still until a whole write is through, however large.
 */
export function writeQueueOf(socket: Socket): number {
  const handle = (socket as Socket & { _handle?: Handle | null })._handle;
  return (handle?._parent ?? handle)?.writeQueueSize ?? 0;
}
