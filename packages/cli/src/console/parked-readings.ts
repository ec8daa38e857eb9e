import { ParkedReading } from './parked-reading.js';

const KEPT = { queues: 4, earlier: 300, earlierMessages: 500_000 };

/** One session's readings: the last of each queue in its windows, and what earlier ones counted, for open questions. */
export class ParkedReadings {
  private readonly latest = new Map<string, ParkedReading>();
  private readonly earlier: Pick<ParkedReading, 'key' | 'mark' | 'fingerprints'>[] = [];

  of(key: string): ParkedReading | undefined {
    return this.latest.get(key);
  }

  countedBy(key: string, mark: string): string[] | undefined {
    return [...this.latest.values(), ...this.earlier].find((each) => each.key === key && each.mark === mark)
      ?.fingerprints;
  }

  start(key: string): ParkedReading {
    this.retire(key);
    if (this.latest.size === KEPT.queues) this.retire(this.latest.keys().next().value as string);
    const reading = new ParkedReading(key);
    this.latest.set(key, reading);
    return reading;
  }

  private retire(key: string): void {
    const { earlier, latest } = this;
    const reading = latest.get(key);
    if (!reading) return;
    latest.delete(key);
    earlier.push({ key, mark: reading.mark, fingerprints: reading.fingerprints });
    const messages = (): number => earlier.reduce((sum, { fingerprints }) => sum + fingerprints.length, 0);
    while (earlier.length > KEPT.earlier || messages() > KEPT.earlierMessages) earlier.shift();
  }
}
