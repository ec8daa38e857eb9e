import { reloadPage, request } from '../../api/client.js';
import { readLines } from '../../api/lines.js';
import { type Polled, usePoll } from '../../api/poll.js';
import type { Named } from '../../api/types.js';
import { count, plural } from '../../text/format.js';
import { path } from '../../text/url.js';

export type FailureQueue = Named & { messages: number; kind: 'parking' | 'dead-letter' };

export interface Group {
  id: string;
  error: string;
  count: number;
  original_queue: string | null;
  first_at: number | null;
  last_at: number | null;
}

export interface Groups {
  total: number;
  total_groups: number;
  groups: Group[];
  /** Stands for the messages that were counted. */
  mark?: string;
  /** On RabbitMQ, where the groups come from a reading of the whole queue. */
  reading?: {
    state: 'unread' | 'running' | 'done' | 'refused';
    /** What a reading would do, or why there is none. */
    note?: string;
    read?: number;
    at?: number;
    /** The messages in the queue now. */
    ready: number;
  };
}

export type Action = 'replay' | 'discard';
export type Choice = ({ ids: string[] } | { group: string } | { all: true }) & {
  limit?: number;
  mark?: string;
  rate?: number;
};

interface Progress {
  replayed?: number;
  discarded?: number;
  failed?: number;
  reasons?: string[];
  ended?: boolean;
  error?: string;
}

interface Watching {
  signal?: AbortSignal;
  onProgress?: (done: number) => void;
}

export function useFailureQueues(vhost: string, every?: number): Polled<FailureQueue[]> {
  return usePoll(path`/springhare/parked/${vhost}`, { every });
}

/** Resolves to what to tell the user, and rejects with that if not all went as asked. */
export async function act(
  url: string,
  action: Action,
  choice: Choice,
  { signal, onProgress }: Watching = {},
): Promise<string> {
  let state: Progress = {};
  const done = (): number => state.replayed ?? state.discarded ?? 0;
  const headers = { accept: 'application/x-ndjson' };
  try {
    const response = await request('POST', `${url}/${action}`, { body: choice, headers, signal });
    // A stream that breaks has no last line, which is what tells.
    await readLines<Progress>(response, (line) => {
      state = line;
      onProgress?.(done());
    }).catch(() => undefined);
  } catch (error) {
    if (!signal?.aborted) throw error;
  } finally {
    reloadPage();
  }
  const { failed = 0, reasons = [], ended, error } = state;
  const verb = action === 'replay' ? 'Replayed' : 'Discarded';
  const outcome = `${verb} ${plural(done(), 'message')}.`;
  if (!ended) throw new Error(`Stopped after at least ${plural(done(), 'message')}. The rest stay parked.`);
  if (error) throw new Error(`${outcome} The rest stay parked: ${error}`);
  if (failed) throw new Error(`${outcome} ${count(failed)} stayed parked: ${reasons.join('; ')}`);
  const gone = (choice.limit ?? 1) - done();
  if (done() === 0)
    throw new Error(
      `Nothing was ${verb.toLowerCase()}. It is no longer parked, and may have been replayed and handled.`,
    );
  return gone > 0 ? `${outcome} The other ${count(gone)} had gone, or another reader has them.` : outcome;
}
