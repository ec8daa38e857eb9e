import { note } from '../output/print.js';
import { Child } from './child.js';

const GRACE = 5000;

/** The program under development. One process of it has ended before the next starts, so ports and queues are free. */
export class Service {
  private current: Child | undefined;
  private turn: Promise<void> = Promise.resolve();
  private isWanted = false;

  constructor(
    private readonly main: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  get hasStarted(): boolean {
    return this.current !== undefined;
  }

  /** Calls that come while the old process ends make one restart. */
  restart(): void {
    if (this.isWanted) return;
    this.isWanted = true;
    this.turn = this.turn.then(async () => {
      await this.end();
      if (this.isWanted) this.start();
    });
  }

  async stop(): Promise<void> {
    this.isWanted = false;
    await this.turn;
    await this.end();
  }

  private start(): void {
    this.isWanted = false;
    const child = new Child(['--enable-source-maps', this.main], this.env, 'inherit');
    this.current = child;
    void child.ended.then((how) => {
      if (this.current === child) note(`The service ended with ${how}. It starts again after the next change.`);
    });
  }

  private async end(): Promise<void> {
    const child = this.current;
    this.current = undefined;
    if (child && !(await child.stop(GRACE))) note(`The service did not stop within ${GRACE / 1000} s, and was killed.`);
  }
}
