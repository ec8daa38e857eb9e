import { type ConnectionFactory, LONGEST_TIMER, PendingSends, Publisher } from '#client';

export const MAIN_LINE = 0;
const SIDE_LINES = 16;
const MOST_REMEMBERED = 10_000;

/**
 * The relay's channels. All messages take the main one, but for those to a destination that has left one unconfirmed:
 * a channel's first message travels alone, so each new try would hold up all the others again.
 */
export class Lines {
  private readonly publishers = new Map<number, Publisher>();
  private readonly sidelined = new Map<string, number>();
  private turns = 0;

  constructor(private readonly parts: ConnectionFactory['parts']) {}

  lineOf(destination: string): number {
    return this.sidelined.get(destination) ?? MAIN_LINE;
  }

  /** With no limit of its own to time or memory, it fails no message that a later one could then pass. */
  publisherOf(line: number): Publisher {
    const { publisherLink, work } = this.parts;
    const publisher =
      this.publishers.get(line) ??
      new Publisher(publisherLink, new PendingSends(Number.POSITIVE_INFINITY, work.of.sending), LONGEST_TIMER);
    this.publishers.set(line, publisher);
    return publisher;
  }

  /** Call this and `restore` only while none of the destination's messages is on its way. */
  sideline(destination: string): void {
    if (this.sidelined.size >= MOST_REMEMBERED) this.sidelined.clear();
    this.sidelined.set(destination, 1 + (this.turns++ % SIDE_LINES));
  }

  restore(destination: string): void {
    this.sidelined.delete(destination);
  }

  close(lines: Iterable<number> = this.publishers.keys()): void {
    for (const line of lines) {
      this.publishers.get(line)?.close();
      this.publishers.delete(line);
    }
  }
}
