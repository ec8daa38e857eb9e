import { randomBytes } from 'node:crypto';
import { invalidOption, refuseUnknownKeys } from '../options/resolve.js';
import { type Arguments, checkName } from './declarable.js';

export interface QueueOptions {
  /** Survives a restart of the broker. Default: true, unless the queue is exclusive. */
  durable?: boolean;
  /** Belongs to this application's connection, and goes with it. Default: false. */
  exclusive?: boolean;
  /** Goes when its last consumer does. Default: false. */
  autoDelete?: boolean;
  /** Replicated across a cluster. Default: false. */
  quorum?: boolean;
  /** Milliseconds that a message may wait in the queue. Default: no limit. */
  ttl?: number;
  /** Milliseconds that the queue may go unused before the broker deletes it. Default: no limit. */
  expires?: number;
  /** Where rejected, expired and overflowing messages go. Failed messages are parked there too. Default: none. */
  deadLetterExchange?:
    | string
    | {
        /** The name of the exchange. */
        readonly name: string;
      };
  /** Replaces the routing key of dead-lettered messages. Default: each keeps its own. */
  deadLetterRoutingKey?: string;
  /**
   * For quorum queues: whether a dead letter may be lost. `at-least-once` needs `overflow: 'reject-publish'`. Default:
   * `at-most-once`.
   */
  deadLetterStrategy?: 'at-most-once' | 'at-least-once';
  /** The most messages that may wait in the queue. Default: no limit. */
  maxLength?: number;
  /** The most bytes of message bodies that may wait in the queue. Default: no limit. */
  maxLengthBytes?: number;
  /** What happens at the length limit. Default: `drop-head`, which drops the oldest message. */
  overflow?: 'drop-head' | 'reject-publish' | 'reject-publish-dlx';
  /** Turns message priorities on, from 0 to this. Default: no priorities. */
  maxPriority?: number;
  /** Only one consumer gets messages at a time; the others stand by. Default: false. */
  singleActiveConsumer?: boolean;
  /**
   * For quorum queues: redeliveries before the broker dead-letters or drops a message. Default: the broker's, which is
   * 20 on RabbitMQ 4 and the bundled broker.
   */
  deliveryLimit?: number;
  /** For quorum queues: the number of replicas. Default: the broker's. */
  initialGroupSize?: number;
  /** Which node of a cluster leads the queue. Default: the broker's. */
  leaderLocator?: 'client-local' | 'balanced';
  /**
   * Milliseconds that a delivery may stay unacknowledged. Default: the broker's, which is 30 minutes unless it is
   * configured otherwise.
   */
  consumerTimeout?: number;
  /** Any other `x-` arguments. Default: none. */
  arguments?: Arguments;
}

const ARGUMENT_NAMES = {
  ttl: 'x-message-ttl',
  expires: 'x-expires',
  deadLetterExchange: 'x-dead-letter-exchange',
  deadLetterRoutingKey: 'x-dead-letter-routing-key',
  deadLetterStrategy: 'x-dead-letter-strategy',
  maxLength: 'x-max-length',
  maxLengthBytes: 'x-max-length-bytes',
  overflow: 'x-overflow',
  maxPriority: 'x-max-priority',
  singleActiveConsumer: 'x-single-active-consumer',
  deliveryLimit: 'x-delivery-limit',
  initialGroupSize: 'x-quorum-initial-group-size',
  leaderLocator: 'x-queue-leader-locator',
  consumerTimeout: 'x-consumer-timeout',
} as const;

const OPTION_NAMES = ['durable', 'exclusive', 'autoDelete', 'quorum', 'arguments', ...Object.keys(ARGUMENT_NAMES)];

export class Queue {
  readonly name: string;
  readonly durable: boolean;
  readonly exclusive: boolean;
  readonly autoDelete: boolean;
  readonly arguments: Readonly<Arguments>;

  constructor(name: string, options: QueueOptions = {}) {
    checkName('queue', name);
    if (name === '') throw invalidOption('A queue needs a name. For a generated one, use new AnonymousQueue().');
    if (typeof options !== 'object') throw invalidOption(`Queue ${name}: pass options, like { durable: true }.`);
    refuseUnknownKeys(options, OPTION_NAMES, `Queue ${name}: `);
    this.name = name;
    this.exclusive = options.exclusive ?? false;
    this.durable = options.durable ?? !this.exclusive;
    this.autoDelete = options.autoDelete ?? false;
    const all: Arguments = { ...options.arguments };
    if (options.quorum) all['x-queue-type'] = 'quorum';
    for (const [option, argument] of Object.entries(ARGUMENT_NAMES)) {
      const value = options[option as keyof typeof ARGUMENT_NAMES];
      if (value !== undefined) all[argument] = typeof value === 'object' ? value.name : value;
    }
    this.arguments = all;
  }

  get quorum(): boolean {
    return this.arguments['x-queue-type'] === 'quorum';
  }
}

export const ANONYMOUS_PREFIX = 'springhare.gen-';

/** A private queue that lives as long as the application. Its name is made here, so it survives a reconnection. */
export class AnonymousQueue extends Queue {
  constructor(options: Omit<QueueOptions, 'durable' | 'exclusive' | 'quorum'> = {}) {
    super(ANONYMOUS_PREFIX + randomBytes(16).toString('base64url'), { autoDelete: true, ...options, exclusive: true });
  }
}

/** Whether the queue goes with its consumer. `known` is the queue as the application declared it, if it did. */
export function isTemporary(queue: string, known?: Queue): boolean {
  return known?.exclusive || known?.autoDelete || [ANONYMOUS_PREFIX, 'amq.'].some((start) => queue.startsWith(start));
}
