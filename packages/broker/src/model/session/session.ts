import type { Permission } from '../access-rules.js';
import { describeResource, ReplyError } from '../errors.js';
import type { Exchange } from '../exchange.js';
import { EMPTY_TABLE, type FieldTable } from '../fields.js';
import type { BrokerModel } from '../model.js';
import type { Queue } from '../queue/queue.js';
import type { Vhost } from '../vhost.js';
import { Channel, type ChannelEvents } from './channel.js';
import type { Consumer } from './consumer.js';
import { Topology } from './topology.js';

/** What management shows of a client's connection. The byte counts are read live. */
export interface ConnectionInfo {
  /** Such as `AMQP 0-9-1` or `Web STOMP 1.2`. */
  readonly protocol: string;
  /** A `net.Socket` fits. */
  readonly socket: {
    readonly remoteAddress?: string;
    readonly remotePort?: number;
    readonly localAddress?: string;
    readonly localPort?: number;
    readonly bytesRead: number;
    readonly bytesWritten: number;
  };
  readonly tls?: boolean;
  readonly authMechanism?: string;
  readonly clientProperties?: FieldTable;
  /** Seconds. */
  readonly heartbeat?: number;
  readonly frameMax?: number;
  readonly channelMax?: number;
}

/** None of these may call back into the model before it returns. */
export interface SessionEvents {
  /** The broker has closed the session. Tell the client why, and hang up. */
  killed?(error: ReplyError): void;
  blocked?(reason: string): void;
  unblocked?(): void;
}

export interface SessionOptions {
  readonly user: string;
  readonly vhost: string;
  /** Left out for a session that serves one HTTP request, which management does not list. */
  readonly connection?: ConnectionInfo;
  readonly events?: SessionEvents;
}

/** One user in one vhost: a connection, whatever its protocol. Its methods refuse by throwing a `ReplyError`. */
export class Session {
  readonly model: BrokerModel;
  readonly user: string;
  readonly connection: ConnectionInfo | undefined;
  /** As RabbitMQ names a connection: `127.0.0.1:50312 -> 127.0.0.1:5672`. */
  readonly name: string;
  readonly clientProperties: FieldTable;
  readonly connectedAt: number = Date.now();
  readonly topology: Topology;
  readonly channels = new Map<number, Channel>();
  readonly exclusiveQueues = new Set<Queue>();
  /** The consumers that wait for `resume`, longest first. */
  readonly stalled = new Set<Consumer>();
  /** Set by the adapter while its socket is full, to hold deliveries back until it calls `resume`. */
  congested = false;
  blocked = false;
  closed = false;
  private readonly events: SessionEvents;
  private publishes = false;

  constructor(
    readonly vhost: Vhost,
    { user, connection, events = {} }: SessionOptions,
  ) {
    const socket = connection?.socket;
    this.model = vhost.model;
    this.user = user;
    this.connection = connection;
    this.events = events;
    this.name = socket
      ? `${socket.remoteAddress}:${socket.remotePort} -> ${socket.localAddress}:${socket.localPort}`
      : '';
    this.clientProperties = connection?.clientProperties ?? EMPTY_TABLE;
    this.topology = new Topology(this);
  }

  openChannel(number: number, events: ChannelEvents = {}): Channel {
    const channel = new Channel(this, number, events);
    this.channels.set(number, channel);
    return channel;
  }

  /** Ask before each publish. On `false`, stop reading from the client until the `unblocked` event. */
  mayPublish(): boolean {
    this.publishes = true;
    if (this.model.alarms.size > 0) this.alarmsChanged();
    return !this.blocked;
  }

  alarmsChanged(): void {
    const [reason] = this.model.alarms.values();
    const blocked = this.publishes && reason !== undefined;
    if (blocked === this.blocked) return;
    this.blocked = blocked;
    if (reason === undefined) this.events.unblocked?.();
    else this.events.blocked?.(reason);
  }

  resume(): void {
    this.congested = false;
    for (const consumer of this.stalled) consumer.queue.wake(consumer);
    this.stalled.clear();
  }

  /** Throws `ACCESS_REFUSED`. */
  require(permission: Permission, kind: 'queue' | 'exchange', name: string): void {
    const checked = kind === 'exchange' && name === '' ? 'amq.default' : name;
    if (this.model.access.may(this.user, this.vhost.name, permission, checked)) return;
    const resource = describeResource(kind, checked, this.vhost.name);
    throw new ReplyError('ACCESS_REFUSED', `${permission} access to ${resource} refused for user '${this.user}'`);
  }

  /** The check of this user's routing keys on a topic exchange, if any applies. It throws `ACCESS_REFUSED`. */
  topicCheck(permission: 'write' | 'read', exchange: Exchange | undefined): ((routingKey: string) => void) | undefined {
    if (exchange?.definition.type !== 'topic') return undefined;
    const allows = this.model.access.topicRule(this.user, this.vhost.name, permission, exchange.name);
    if (!allows) return undefined;
    return (routingKey) => {
      if (allows(routingKey)) return;
      const topic = `topic '${routingKey}' in ${exchange}`;
      throw new ReplyError('ACCESS_REFUSED', `${permission} access to ${topic} refused for user '${this.user}'`);
    };
  }

  /** A queue that exists, that the user may read, and that is not exclusive to another session. */
  readableQueue(name: string): Queue {
    this.require('read', 'queue', name);
    return this.unlocked(this.vhost.queue(name));
  }

  unlocked(queue: Queue): Queue {
    if (queue.owner && queue.owner !== this) throw queue.locked();
    return queue;
  }

  /** Hands back what is unacked, and deletes its exclusive queues. */
  close(): void {
    if (this.closed) return;
    // Nothing more is delivered to its later channels while the first ones close.
    this.closed = this.congested = true;
    for (const channel of this.channels.values()) channel.close();
    for (const queue of this.exclusiveQueues) this.vhost.deleteQueue(queue);
    this.model.sessions.delete(this);
  }

  /** Closes it from the broker's side. The client gets `CONNECTION_FORCED - reason`. */
  kill(reason: string): void {
    if (this.closed) return;
    this.close();
    this.events.killed?.(new ReplyError('CONNECTION_FORCED', reason));
  }
}
