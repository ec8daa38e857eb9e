import type { Health, RabbitApplication } from '#boot';

export type RabbitHealthResult<Key extends string = string> = Record<
  Key,
  Omit<Health, 'status'> & { status: 'up' | 'down' }
>;

/**
 * The application's health, in the form that Terminus takes.
 * @example this.health.check([() => this.rabbit.check('rabbitmq')])
 */
export class RabbitHealthIndicator {
  constructor(private readonly application: RabbitApplication) {}

  /** It is up when the application is ready. It does no I/O. */
  check<const Key extends string = 'rabbitmq'>(key: Key = 'rabbitmq' as Key): RabbitHealthResult<Key> {
    const health = this.application.health();
    return { [key]: { ...health, status: health.ready ? 'up' : 'down' } } as RabbitHealthResult<Key>;
  }
}
