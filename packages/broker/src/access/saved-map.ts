/** Small JSON values that outlive the process. An identity is the names that tell one of a kind from the others. */
export interface RecordStore {
  /** Whether no broker has saved anything here before. */
  readonly isNew: boolean;
  /** What the last run left, oldest first. */
  recovered<Value>(kind: string, identify: (value: Value) => readonly string[]): Value[];
  put(kind: string, identity: readonly string[], value: object): void;
  delete(kind: string, identity: readonly string[]): void;
}

interface Saved<Settings> {
  readonly settings: Settings;
}

/** Values by their identity, whose settings are kept in the store when there is one. */
export class SavedMap<Settings extends object, Value extends Saved<Settings>> {
  private readonly entries = new Map<string, Value>();

  constructor(
    private readonly store: RecordStore | undefined,
    private readonly kind: string,
    private readonly create: new (settings: Settings) => Value,
    private readonly identify: (settings: Settings) => string[],
    private readonly onChange: (settings: Settings) => void,
  ) {
    for (const settings of store?.recovered(kind, identify) ?? []) {
      this.entries.set(JSON.stringify(identify(settings)), new create(settings));
    }
  }

  get(...identity: string[]): Value | undefined {
    return this.entries.get(JSON.stringify(identity));
  }

  list(): Value[] {
    return [...this.entries.values()];
  }

  /** Adds or replaces, and tells whether it added. Throws `InvalidSettingError`, and then changes nothing. */
  put(settings: Settings, onChange: (settings: Settings) => void = this.onChange): boolean {
    const value = new this.create(settings);
    const identity = this.identify(settings);
    const added = this.get(...identity) === undefined;
    this.entries.set(JSON.stringify(identity), value);
    this.store?.put(this.kind, identity, value.settings);
    onChange(settings);
    return added;
  }

  /** Tells whether it was there. */
  delete(...identity: string[]): boolean {
    const value = this.get(...identity);
    if (value === undefined) return false;
    this.entries.delete(JSON.stringify(identity));
    this.store?.delete(this.kind, identity);
    this.onChange(value.settings);
    return true;
  }

  /** Tells whether there was any. */
  deleteWhere(test: (settings: Settings) => boolean): boolean {
    const doomed = this.list().filter(({ settings }) => test(settings));
    for (const { settings } of doomed) this.delete(...this.identify(settings));
    return doomed.length > 0;
  }
}
