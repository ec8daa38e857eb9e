import type { Broker } from '#broker';
import {
  BatchingRabbitTemplate,
  type ClientOptions,
  ConnectionFactory,
  RabbitAdmin,
  type RabbitEvents,
  RabbitTemplate,
} from '#client';

/** What an application has for one broker. */
export class RabbitConnection {
  readonly connectionFactory: ConnectionFactory;
  readonly template: RabbitTemplate;
  readonly batchingTemplate: BatchingRabbitTemplate;
  readonly admin: RabbitAdmin;

  constructor(
    readonly name: string,
    options: ClientOptions,
    /** The bundled broker, if `embedded` started one. */
    readonly broker?: Broker,
  ) {
    this.connectionFactory = new ConnectionFactory(options);
    this.template = new RabbitTemplate(this.connectionFactory);
    this.batchingTemplate = new BatchingRabbitTemplate(this.connectionFactory);
    this.admin = new RabbitAdmin(this.connectionFactory);
  }

  get events(): RabbitEvents {
    return this.connectionFactory.events;
  }
}
