import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const source = fileURLToPath(new URL('instance.ts', import.meta.url));
type Word = 'ready' | 'committed' | 'rolledBack' | 'failed' | 'delivered' | 'closedShop';

/** One process. Each line that it prints is a word, and perhaps what the word is about. */
export class Instance {
  readonly said: Record<Word, string[]> = {
    ready: [],
    committed: [],
    rolledBack: [],
    failed: [],
    delivered: [],
    closedShop: [],
  };
  readonly ended: Promise<unknown>;
  log = '';
  wasKilled = false;
  private readonly child: ChildProcess;

  constructor(name: string, urls: string[]) {
    this.child = spawn(process.execPath, ['--import=tsx', source, name, ...urls]);
    this.ended = once(this.child, 'close');
    this.child.stdin!.on('error', () => {});
    this.child.stderr!.on('data', (chunk) => {
      this.log = (this.log + chunk).slice(-4000);
    });
    createInterface(this.child.stdout!).on('line', (line) => {
      const [word, subject = ''] = line.split(' ');
      this.said[word as Word].push(subject);
    });
  }

  /** It places no more orders, and goes on handling them. */
  closeShop(): void {
    this.child.stdin!.end();
  }

  async kill(): Promise<void> {
    this.wasKilled = true;
    this.child.kill('SIGKILL');
    await this.ended;
  }
}

/** Keeps a number of instances running, as a supervisor does. */
export class Fleet {
  readonly running: Instance[] = [];
  /** The logs of those that ended by themselves after they had started. */
  readonly crashes: string[] = [];
  private readonly all: Instance[] = [];
  private isClosed = false;

  constructor(
    size: number,
    private readonly urls: string[],
  ) {
    for (let place = 0; place < size; place++) this.fill(place);
  }

  /** What all processes so far have said with this word. */
  said(word: Word): string[] {
    return this.all.flatMap(({ said }) => said[word]);
  }

  /** The ends of the latest logs, for a report of a failure. */
  get logs(): string {
    return this.all
      .slice(-6)
      .map(({ log }) => log)
      .join('\n---\n');
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.running.map((instance) => instance.kill()));
  }

  private fill(place: number): void {
    const instance = new Instance(`p${this.all.length}`, this.urls);
    this.all.push(instance);
    this.running[place] = instance;
    instance.ended.then(() => {
      // One that starts while a server is away may give up.
      if (!instance.wasKilled && instance.said.ready.length > 0) this.crashes.push(instance.log);
      if (!this.isClosed) this.fill(place);
    });
  }
}
