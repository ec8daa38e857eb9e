import type { BindingDefinition } from '../definitions.js';

/** Bindings that are added and removed in O(1), and routed to without building a list each time. */
export class BindingSet {
  private readonly members = new Set<BindingDefinition>();
  private cached: BindingDefinition[] | undefined = undefined;

  get size(): number {
    return this.members.size;
  }

  get list(): readonly BindingDefinition[] {
    this.cached ??= [...this.members];
    return this.cached;
  }

  add(binding: BindingDefinition): void {
    this.members.add(binding);
    this.cached?.push(binding);
  }

  delete(binding: BindingDefinition): void {
    this.members.delete(binding);
    this.cached = undefined;
  }
}

/** Sets of bindings by a key. A key is dropped with its last binding. */
export class BindingIndex {
  readonly sets = new Map<string, BindingSet>();

  add(key: string, binding: BindingDefinition): void {
    const set = this.sets.get(key) ?? new BindingSet();
    set.add(binding);
    this.sets.set(key, set);
  }

  delete(key: string, binding: BindingDefinition): void {
    const set = this.sets.get(key);
    set?.delete(binding);
    if (set?.size === 0) this.sets.delete(key);
  }
}
