import { CONNECTION_WAIT, unavailable } from './driver.js';

/** Lets a number of users have something at once, and has the others wait in line for a time. */
export class Slots {
  private readonly line = new Set<() => void>();

  constructor(
    private free: number,
    /** Why a wait has failed. */
    private readonly shortage: string,
  ) {}

  /** Resolves to the function that gives the slot back. That may be called again. */
  async take(): Promise<() => void> {
    if (this.free > 0) this.free--;
    else await this.waitInLine();
    let isHeld = true;
    return (): void => {
      if (!isHeld) return;
      isHeld = false;
      const [next] = this.line;
      if (next) next();
      else this.free++;
    };
  }

  private waitInLine(): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (settle: () => void): void => {
        clearTimeout(timer);
        this.line.delete(proceed);
        settle();
      };
      const proceed = (): void => leave(resolve);
      const timer = setTimeout(() => leave(() => reject(unavailable(this.shortage))), CONNECTION_WAIT);
      this.line.add(proceed);
    });
  }
}
