import type { Slice } from '../../api/types.js';
import { count } from '../../text/format.js';

/** A table is counted only so far, since counting millions of rows would load the database. */
export type Listing<Row> = Slice<Row> & { capped: boolean };

export const DATABASE_POLL = 5000;

export function captionOf(order: string): (listing: Listing<unknown>) => string {
  return ({ capped, total }) => (capped ? `${order} Only the first ${count(total)} are listed.` : order);
}
