import { Binding, type Declarable, Queue } from '#client';

/** Hands out each item of a growing list of declarations once, and a binding only after both its ends. */
export class DeclarationOrder {
  private readonly known = new Set<string>();
  private seen = 0;
  private waiting: Binding[] = [];

  constructor(private readonly declarables: readonly Declarable[]) {}

  /** With `isComplete`, no more ends are to come, so those still missing must exist on the broker. */
  take(isComplete: boolean): Declarable[] {
    const due: Declarable[] = [];
    for (const each of this.declarables.slice(this.seen)) {
      if (each instanceof Binding) this.waiting.push(each);
      else {
        this.known.add(`${each instanceof Queue ? 'queue' : 'exchange'}:${each.name}`);
        due.push(each);
      }
    }
    this.seen = this.declarables.length;
    const bindings = this.waiting;
    this.waiting = [];
    for (const binding of bindings) (isComplete || this.hasEnds(binding) ? due : this.waiting).push(binding);
    return due;
  }

  private hasEnds({ exchange, destination, destinationType }: Binding): boolean {
    const hasSource = this.known.has(`exchange:${exchange}`) || exchange.startsWith('amq.');
    return hasSource && this.known.has(`${destinationType}:${destination}`);
  }
}
