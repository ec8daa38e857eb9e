import type { Socket } from 'node:net';

/** It looks twice in each timeout, and gives the client up after two timeouts of silence, as RabbitMQ does. */
const SILENT_LOOKS = 4;

export interface HeartbeatEvents {
  /** Nothing was sent since the last look. */
  idle(): void;
  dead(): void;
}

/** Watches a socket's byte counts, so that traffic costs it nothing. Returns a function that stops it. */
export function watchHeartbeat(socket: Socket, seconds: number, events: HeartbeatEvents): () => void {
  let { bytesRead, bytesWritten } = socket;
  let silentLooks = 0;
  const timer = setInterval(() => {
    // A client that we do not read from cannot be heard.
    silentLooks = socket.bytesRead === bytesRead && !socket.isPaused() ? silentLooks + 1 : 0;
    if (silentLooks > SILENT_LOOKS) events.dead();
    else if (socket.bytesWritten === bytesWritten) events.idle();
    ({ bytesRead, bytesWritten } = socket);
  }, seconds * 500);
  return () => clearInterval(timer);
}
