import type { Fields, MethodName } from '../../support/wire/index.js';

/** Channels 0 and 1 share one connection, and 2 and 3 another. */
export const channelCount = 4;

/** One thing that a client does. In its names, `~` stands for a prefix that is new for each play. */
export interface Step {
  channel: number;
  method: MethodName;
  fields: Fields;
  message?: { body: string; properties: Fields };
  /** Chooses among the channel's unacked messages, or its consumers. The step is skipped if there is none. */
  choice?: number;
}

/** A step as it was sent, and all that any client saw because of it. */
export interface Outcome {
  sent: string;
  seen: string[];
  /** The play could not go on. */
  broken?: boolean;
}
