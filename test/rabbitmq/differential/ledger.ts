import type { Fields, Received } from '../../support/wire/index.js';
import { describeMethod } from './describe.js';
import type { Step } from './step.js';

interface Held {
  tag: number;
  body: string;
  /** The highest tag that arrived in the same step. Within a step, the order across queues is a race. */
  rangeTag: number;
}

/** What a client knows about one open channel. It puts what arrives into a form that has no races in it. */
export class Ledger {
  confirming = false;
  private lastTag = 0;
  private held: Held[] = [];
  private settledInTransaction?: Held[];
  private readonly consumers = new Map<string, { noAck: boolean }>();

  /** Fills in a step's choice, and notes what the step does. Gives nothing if there is nothing to choose. */
  prepare({ method, fields, choice }: Step): { fields: Fields; shown: Fields } | undefined {
    if (choice === undefined) return { fields, shown: fields };
    if (method === 'basic.cancel') {
      const consumerTag = [...this.consumers.keys()][choice % this.consumers.size];
      return consumerTag ? { fields: { consumerTag }, shown: { consumerTag } } : undefined;
    }
    const chosen = this.held[choice % this.held.length];
    if (!chosen) return undefined;
    const settled = fields.multiple ? this.held.filter(({ tag }) => tag <= chosen.rangeTag) : [chosen];
    this.held = this.held.filter((it) => !settled.includes(it));
    this.settledInTransaction?.push(...settled);
    return {
      fields: { ...fields, deliveryTag: Math.max(...settled.map(({ tag }) => tag)) },
      shown: { ...fields, of: settled.map(({ body }) => body) },
    };
  }

  /** Notes a step that the broker has accepted. */
  accepted({ method }: Step, fields: Fields): void {
    if (method === 'confirm.select') this.confirming = true;
    if (method === 'basic.consume') this.consumers.set(fields.consumerTag, { noAck: fields.noAck });
    if (method === 'basic.cancel') this.consumers.delete(fields.consumerTag);
    if (method === 'basic.recover') this.held = [];
    if (method === 'tx.select') this.settledInTransaction ??= [];
    if (method === 'tx.rollback') this.held.push(...(this.settledInTransaction ?? []));
    if (method === 'tx.rollback' || method === 'tx.commit') this.settledInTransaction = [];
  }

  /** Describes what arrived during a step. */
  record(step: Step, arrivals: Received[]): string[] {
    const deliveries = arrivals.filter(({ name }) => name === 'basic.deliver' || name === 'basic.get-ok');
    const inSequence = deliveries.map(({ fields }) => fields.deliveryTag === ++this.lastTag).every(Boolean);
    const stream = ({ name, fields }: Received): string => `${name} ${fields.consumerTag}`;
    const ordered = arrivals.toSorted((a, b) => stream(a).localeCompare(stream(b)));
    const lines = ordered.map((arrival) => {
      const { name, fields } = arrival;
      const { deliveryTag, multiple: _, ...shown } = fields;
      if (name === 'basic.ack' || name === 'basic.nack') return `${name} ${deliveryTag}`;
      const noAck = name === 'basic.get-ok' ? step.fields.noAck : this.consumers.get(fields.consumerTag)?.noAck;
      if (deliveries.includes(arrival) && !noAck)
        this.held.push({ tag: deliveryTag, body: String(arrival.body), rangeTag: this.lastTag });
      return describeMethod(name, shown, arrival);
    });
    for (const { name, fields } of arrivals) if (name === 'basic.cancel') this.consumers.delete(fields.consumerTag);
    return inSequence ? lines : [...lines, 'delivery tags out of sequence'];
  }
}
