import { useEffect, useState } from 'preact/hooks';
import { parseExactJson } from '#conventions';
import { path } from '../text/url.js';
import { ApiError, request } from './client.js';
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

const KEPT = 200;
const REDRAW_EVERY = 200;
const RECONNECT_AFTER = 2000;
const START: Tail = { status: 'connecting', messages: [], seen: 0, skipped: 0 };

function apply(tail: Tail, event: TailEvent): Tail {
  if (event.type === 'open') return { ...tail, status: 'open' };
  if (event.type === 'skipped') return { ...tail, skipped: tail.skipped + event.count };
  const seen = tail.seen + 1;
  return { ...tail, seen, messages: [{ ...event, number: seen }, ...tail.messages.slice(0, KEPT - 1)] };
}

async function readLines(response: Response, onLine: (line: string) => void): Promise<void> {
  const reader = (response.body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line) onLine(line);
  }
}

/** Follows an exchange for as long as the component is shown, connecting again when the stream breaks. */
export function useTail(vhost: string, exchange: string): Tail {
  const [shown, setShown] = useState(START);
  useEffect(() => {
    const stop = new AbortController();
    let tail = START;
    const follow = async (): Promise<void> => {
      while (!stop.signal.aborted) {
        try {
          const response = await request('GET', path`/springhare/tail/${vhost}/${exchange}`, { signal: stop.signal });
          await readLines(response, (line) => {
            tail = apply(tail, parseExactJson(line) as TailEvent);
          });
        } catch (error) {
          if (error instanceof ApiError && error.status !== 0) {
            tail = { ...tail, status: 'refused', reason: error.message };
            return;
          }
        }
        tail = { ...tail, status: 'connecting' };
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_AFTER));
      }
    };
    void follow();
    const redraw = setInterval(() => document.hidden || setShown(tail), REDRAW_EVERY);
    return () => {
      stop.abort();
      clearInterval(redraw);
    };
  }, [vhost, exchange]);
  return shown;
}
