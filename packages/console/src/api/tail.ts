import { useEffect, useRef, useState } from 'preact/hooks';
import { path } from '../text/url.js';
import { ApiError, request } from './client.js';
import { readLines } from './lines.js';
import type { Message } from './types.js';

export type TailedMessage = Message & { at: number; number: number };
type TailEvent = { type: 'open' } | { type: 'skipped'; count: number } | ({ type: 'message'; at: number } & Message);

export interface Tail {
  status: 'connecting' | 'open' | 'refused';
  reason?: string;
  /** Newest first. */
  messages: TailedMessage[];
  seen: number;
  skipped: number;
}

type IsWanted = (message: Message) => boolean;

const KEPT = 200;
const ASK_EVERY = 250;
const RECONNECT_AFTER = 2000;
const START: Tail = { status: 'connecting', messages: [], seen: 0, skipped: 0 };

function apply(tail: Tail, event: TailEvent): Tail {
  if (event.type === 'open') return tail;
  if (event.type === 'skipped') return { ...tail, skipped: tail.skipped + event.count };
  const seen = tail.seen + 1;
  return { ...tail, seen, messages: [{ ...event, number: seen }, ...tail.messages] };
}

/** The latest messages, and as many of the latest that are wanted, however many others have come since. */
function trimmed(messages: TailedMessage[], isWanted: IsWanted): TailedMessage[] {
  let wanted = 0;
  return messages.filter((message, index) => (isWanted(message) && ++wanted <= KEPT) || index < KEPT);
}

/** Follows an exchange while the component is shown. It keeps no connection open, since a browser has only six. */
export function useTail(vhost: string, exchange: string, isWanted: IsWanted): Tail {
  const [shown, setShown] = useState(START);
  const latest = useRef(isWanted);
  latest.current = isWanted;
  useEffect(() => {
    const url = path`/springhare/tail/${vhost}/${exchange}?reader=${String(Math.random())}`;
    let tail = START;
    let isStopped = false;
    const ask = async (): Promise<void> => {
      const before = tail;
      await readLines<TailEvent>(await request('GET', url), (event) => {
        tail = apply(tail, event);
      });
      if (tail !== before || tail.status !== 'open')
        tail = { ...tail, status: 'open', messages: trimmed(tail.messages, latest.current) };
    };
    const follow = async (): Promise<void> => {
      while (!isStopped && tail.status !== 'refused') {
        await ask().catch((error: Error) => {
          const isRefused = error instanceof ApiError && error.status !== 0;
          tail = { ...tail, status: isRefused ? 'refused' : 'connecting', reason: error.message };
        });
        setShown(tail);
        await new Promise((resolve) => setTimeout(resolve, tail.status === 'open' ? ASK_EVERY : RECONNECT_AFTER));
      }
      // The broker also drops a tail that nobody asks for.
      await request('DELETE', url).catch(() => undefined);
    };
    void follow();
    return () => {
      isStopped = true;
    };
  }, [vhost, exchange]);
  return shown;
}
