import { AmqpError, type ListenerContainer } from '#client';

/** An application's listeners, by id. */
export class ListenerRegistry implements Iterable<ListenerContainer> {
  constructor(private readonly byId: ReadonlyMap<string, ListenerContainer>) {}

  get ids(): string[] {
    return [...this.byId.keys()];
  }

  /** Throws if there is no such listener, as is so for all until every `@PostConstruct` has run. */
  get(id: string): ListenerContainer {
    const listener = this.byId.get(id);
    if (listener) return listener;
    const known =
      this.byId.size > 0 ? `There are: ${this.ids.join(', ')}.` : 'Listeners exist once all beans have started.';
    throw new AmqpError('NO_SUCH_LISTENER', `There is no listener with the id '${id}'. ${known}`);
  }

  [Symbol.iterator](): Iterator<ListenerContainer> {
    return new Set(this.byId.values()).values();
  }

  /** Starts every listener, also those with `autoStartup: false`. */
  async start(): Promise<void> {
    await Promise.all([...this].map((listener) => listener.start()));
  }

  /** Stops every listener, and lets running handlers finish. */
  async stop(): Promise<void> {
    await Promise.all([...this].map((listener) => listener.stop()));
  }
}
