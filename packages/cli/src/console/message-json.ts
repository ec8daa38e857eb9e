import { countIn, type Query } from '#broker/management';
import type { Message } from '#client';
import { type ShownMessage, shownMessage } from '../output/message.js';

/** As the bundled broker lists a message, cut to the query's `truncate`. */
export function messageJson(message: Message, query: Query): ShownMessage {
  const shown = shownMessage(message);
  const most = countIn(query, 'truncate', 50_000);
  if (message.body.length <= most) return shown;
  const start = message.body.subarray(0, most);
  // As a stream, so that a character which the cut splits is left out.
  const payload =
    shown.payload_encoding === 'string' ? new TextDecoder().decode(start, { stream: true }) : start.toString('base64');
  return { ...shown, payload };
}

export function rangeIn(query: Query): { offset: number; limit: number } {
  return { offset: countIn(query, 'offset', 0), limit: countIn(query, 'limit', 50, 500) };
}
