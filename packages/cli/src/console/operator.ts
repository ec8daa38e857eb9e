import { ApiError, type Login } from '#broker/management';
import { addressOf, amqpUrlOf, type RemoteOptions } from '../remote/address.js';
import { ManagementApi, ApiError as Refusal } from '../remote/management-api.js';

/** Somebody who has logged in. The console has no rights of its own, and does everything with this user's. */
export class Operator implements Login {
  ended: string | undefined;
  tags: string[] = [];
  isOnRabbitMq = true;
  readonly api: ManagementApi;
  private readonly options: RemoteOptions;

  constructor(
    broker: RemoteOptions,
    readonly user: string,
    password: string,
  ) {
    const url = Object.assign(amqpUrlOf(broker), {
      username: encodeURIComponent(user),
      password: encodeURIComponent(password),
    });
    this.options = { url: url.href, managementUrl: addressOf(broker).managementUrl };
    this.api = new ManagementApi(this.options);
  }

  /** For AMQP connections. */
  optionsIn(vhost: string): RemoteOptions {
    return { ...this.options, vhost };
  }

  async logIn(): Promise<void> {
    await this.readTags();
    this.isOnRabbitMq = !(await this.api.isSpringhare());
  }

  /** Asks the broker, since what the console keeps must be no use to somebody whom it would now refuse. Throws a 401. */
  async verify(): Promise<void> {
    await this.readTags().catch((error: unknown) => {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
      this.ended ??= 'The broker no longer accepts it: the password or the tags have changed, or the user is gone.';
    });
    if (this.ended) throw new ApiError(401, 'not_authorized', this.ended);
  }

  private async readTags(): Promise<void> {
    this.tags = (await this.api.get<{ tags: string[] }>('/whoami')).tags;
  }
}
