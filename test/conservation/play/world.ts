import type { Stage } from '../stage/stage.js';
import { Ledger } from './ledger.js';
import { Operator } from './operator.js';
import { Process } from './process.js';

const RESTART_DELAY = 10;

/** One situation being played: its stage, its processes and its books. A process that dies is started again. */
export class World {
  stage!: Stage;
  ledger!: Ledger;
  operator!: Operator;
  /** The latest life of each instance. */
  readonly processes: Process[] = [];
  readonly alarm = { raised: false, acted: false };
  readonly closings: Promise<unknown>[] = [];
  /** It is in a loop that will not end, so every wait ends at once. */
  abandoned = false;
  /** How many of the messages have been given to a sender. */
  sent = 0;
  private release!: () => void;
  /** What a hanging call waits for. It ends with the situation, so that no call stays in memory. */
  readonly forEver = new Promise<void>((resolve) => {
    this.release = resolve;
  });
  private lives = 0;
  private supervising = true;
  private readonly timers = new Set<() => void>();

  constructor(readonly situation) {}

  get alive(): Process[] {
    return this.processes.filter(({ gone }) => !gone);
  }

  enter(stage: Stage): void {
    this.stage = stage;
    this.alarm.acted = !stage.setAlarm;
    this.ledger = new Ledger(this.situation.messages.list, stage.clock);
    this.operator = new Operator(this);
  }

  launch(instance: number): void {
    if (this.abandoned) return;
    const restart = () => this.supervising && this.processes[instance] === process && this.launch(instance);
    const process = new Process(this, `${'AB'[instance]}${++this.lives}`, () => this.after(RESTART_DELAY, restart));
    this.processes[instance] = process;
    void process.start();
  }

  after(delay: number, task: () => unknown): void {
    const cancel = this.stage.clock.schedule(delay, () => {
      this.timers.delete(cancel);
      task();
    });
    this.timers.add(cancel);
  }

  until(condition: () => boolean, limit: number): Promise<boolean> {
    return this.stage.until(() => this.abandoned || condition(), limit);
  }

  pass(time: number): Promise<boolean> {
    return this.until(() => false, time);
  }

  /** Waits for as long as there is progress, and for `patience` after it. */
  async untilStuck(condition: () => boolean, patience: number): Promise<boolean> {
    const left = () => this.ledger.lastProgress + patience - this.stage.clock.now();
    this.ledger.progress();
    while (left() > 0) if (await this.until(condition, left())) return !this.abandoned;
    return false;
  }

  setAlarm(raised: boolean): void {
    this.ledger.note(raised ? 'the alarm is raised' : 'the alarm is over');
    this.alarm.raised = raised;
    if (raised) this.ledger.alarms++;
    this.stage.setAlarm?.(raised);
    if (!raised) for (const { proxy } of this.alive) for (const line of proxy.lines) line.unblock();
  }

  frames(): number {
    return this.processes.reduce((sum, { proxy }) => sum + proxy.frames, 0);
  }

  async stopAll(): Promise<void> {
    this.supervising = false;
    for (const process of this.processes) if (!process.gone) await process.stop();
  }

  async close(): Promise<void> {
    this.abandoned = true;
    for (const cancel of this.timers) cancel();
    for (const process of this.processes) process.discard();
    this.stage.setAlarm?.(false);
    await Promise.all([...this.closings, this.operator.close()]);
    this.release();
    await this.stage.close();
  }
}
