import type { ConnectionFactory, Send } from '#client';

type Link = ConnectionFactory['parts']['publisherLink'];

const CHECKS = 4;

/**
 * Finds sends that stay unconfirmed while their broker answers. Time alone would not do: in an outage or under an alarm
 * it would run out for the oldest sends first, and the later ones would pass them.
 */
export class ConfirmWatch {
  /** For each send, how many checks in a row the broker has answered since it was written. */
  private answers = new Map<Send, number>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly link: Link,
    private readonly timeout: number,
    private readonly unsettled: () => Send[],
    private readonly onOverdue: (sends: ReadonlySet<Send>) => void,
  ) {}

  /** It goes on for as long as there are sends. */
  start(): void {
    this.timer ??= setTimeout(this.check, this.timeout / CHECKS).unref();
  }

  private readonly check = async (): Promise<void> => {
    const written = this.unsettled().filter((send) => send.writes > 0);
    const late = written.length > 0 && (await this.isAnswering()) ? written.filter((send) => !send.settled) : [];
    this.answers = new Map(late.map((send) => [send, (this.answers.get(send) ?? 0) + 1]));
    const overdue = late.filter((send) => (this.answers.get(send) as number) > CHECKS);
    if (overdue.length > 0) this.onOverdue(new Set(overdue));
    this.timer = undefined;
    if (this.unsettled().length > 0) this.start();
    else this.answers.clear();
  };

  /** On a connection that has gone silent, this waits until it is back or lost. */
  private async isAnswering(): Promise<boolean> {
    const { link } = this;
    const { current } = link;
    if (!current || link.blocked !== undefined) return false;
    try {
      await (await current.openChannel()).close();
      return link.current === current && link.blocked === undefined;
    } catch {
      return false;
    }
  }
}
