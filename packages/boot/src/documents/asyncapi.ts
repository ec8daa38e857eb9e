import {
  ANONYMOUS_PREFIX,
  Binding,
  type Contract,
  Exchange,
  parseReplyAddress,
  Queue,
  TYPE_ID,
  typeAndSchemaOf,
  typeIdOf,
  VERSION_HEADER,
} from '#client';
import { isClass } from '#context';
import { TopicPattern } from '#conventions';
import type { HandlerMethod } from '../listeners/handlers.js';
import type { Description } from './describe.js';
import { Keys } from './keys.js';
import { PayloadSchemas } from './payload-schemas.js';

export interface AsyncApiInfo {
  /** Default: `spring.application.name`, or else `Springhare application`. */
  title?: string;
  /** Default: `1.0.0`. */
  version?: string;
}

interface Reference {
  $ref: string;
}

interface Channel {
  address: string | null;
  messages: Record<string, Reference>;
  bindings: { amqp: object };
  [extension: `x-${string}`]: unknown;
}

const BINDING_VERSION = '0.3.0';
/** The exchange types that AsyncAPI's AMQP binding can name. */
const STANDARD_TYPES = ['direct', 'fanout', 'topic', 'headers'];

/** An AsyncAPI 3 document with a channel for each queue and binding, and an operation for each listener and queue. */
export function toAsyncApi(description: Description, info: AsyncApiInfo = {}): object {
  const { title = description.name ?? 'Springhare application', version = '1.0.0' } = info;
  return { asyncapi: '3.0.0', info: { title, version }, ...new AsyncApiBuilder(description).build() };
}

class AsyncApiBuilder {
  private readonly channels: Record<string, Channel> = {};
  private readonly operations: Record<string, object> = {};
  private readonly messages: Record<string, object> = {};
  private readonly schemas = new PayloadSchemas();
  private readonly keys = { channels: new Keys(), operations: new Keys(), messages: new Keys() };
  private readonly queueKeys = new Map<string, string>();
  private readonly replyKeys = new Map<string, string>();
  private readonly routeKeys = new Map<string, string>();
  /** The keys of each contract's message and reply. */
  private readonly contracts = new Map<Contract, { message: string; reply?: string }>();
  private readonly exchanges = new Map<string, Exchange>();

  constructor(private readonly description: Description) {}

  build(): object {
    const { declarables, listeners } = this.description;
    for (const each of declarables) {
      if (each instanceof Queue) this.queueChannel(each.name, each);
      else if (each instanceof Exchange) this.exchanges.set(each.name, each);
    }
    for (const { id, queues, methods } of listeners) {
      const messages = methods.map((method) => this.message(method));
      const replies = methods.flatMap(({ contract }) => (contract && this.contracts.get(contract)?.reply) ?? []);
      for (const queue of queues) this.receive(id, this.queueChannel(queue), messages, replies);
    }
    const bindings = declarables.filter((each) => each instanceof Binding);
    for (const binding of bindings) this.bind(binding);
    for (const { name, sendTo } of listeners.flatMap((listener) => listener.methods))
      if (sendTo) this.send(name, sendTo);
    const bound = new Set(bindings.map((binding) => binding.exchange));
    for (const name of this.exchanges.keys()) if (!bound.has(name)) this.routeChannel(name, null);
    return {
      defaultContentType: 'application/json',
      channels: this.channels,
      operations: this.operations,
      components: { messages: this.messages, schemas: this.schemas.components },
    };
  }

  private queueChannel(name: string, queue?: Queue): string {
    // A generated name differs with each start.
    const address = name.startsWith(ANONYMOUS_PREFIX) ? null : name;
    return this.channel(this.queueKeys, name, address ?? 'anonymous', address, {
      amqp: {
        is: 'queue',
        queue: {
          name: address ?? undefined,
          durable: queue?.durable,
          exclusive: queue?.exclusive,
          autoDelete: queue?.autoDelete,
        },
      },
      arguments: queue?.arguments,
    });
  }

  private routeChannel(name: string, routingKey: string | null): string {
    const { type, durable, autoDelete, arguments: args } = this.exchanges.get(name) ?? {};
    const exchange = { name, type: STANDARD_TYPES.find((each) => each === type), durable, autoDelete };
    const label = routingKey ? `${name}.${routingKey}` : name;
    return this.channel(this.routeKeys, JSON.stringify([name, routingKey]), label, routingKey, {
      amqp: { is: 'routingKey', exchange },
      arguments: args,
    });
  }

  private channel(
    known: Map<string, string>,
    identity: string,
    label: string,
    address: string | null,
    details: { amqp: object; arguments?: object },
  ): string {
    let key = known.get(identity);
    if (key !== undefined) return key;
    key = this.keys.channels.claim(label);
    known.set(identity, key);
    // In an address, AsyncAPI forbids a query or a fragment and reads braces as a parameter.
    const isExpressible = address === null || !/[#?{}]/.test(address);
    this.channels[key] = {
      address: isExpressible ? address : null,
      'x-address': isExpressible ? undefined : address,
      'x-arguments': unlessEmpty(details.arguments),
      messages: {},
      bindings: { amqp: { ...details.amqp, bindingVersion: BINDING_VERSION } },
    };
    return key;
  }

  private message(method: HandlerMethod): string {
    const { type, name, routingKey, contract } = method;
    if (contract) return this.contractMessage(contract);
    const key = this.keys.messages.claim(name);
    this.messages[key] = {
      name: isClass(type) && type !== Object ? typeIdOf(type) : undefined,
      summary: `Handled by ${name}${routingKey ? ` when the routing key matches ${routingKey}` : ''}`,
      contentType: contentTypeOf(type),
      payload: this.schemas.of(method),
    };
    return key;
  }

  /** One message, however many listeners handle it. */
  private contractMessage(contract: Contract): string {
    const known = this.contracts.get(contract);
    if (known) return known.message;
    const { name, version, payload, reply } = contract;
    const describe = (label: string, shape: Contract['payload'], more?: object): string => {
      const key = this.keys.messages.claim(label);
      const described = typeAndSchemaOf(shape);
      const contentType = contentTypeOf(described.type);
      this.messages[key] = { ...more, contentType, payload: this.schemas.of(described, label) };
      return key;
    };
    const properties = {
      [TYPE_ID]: { type: 'string', const: name },
      [VERSION_HEADER]: { type: 'integer', const: version },
    };
    const message = describe(name, payload, { name, headers: { type: 'object', properties } });
    this.contracts.set(contract, { message, reply: reply && describe(`${name}.reply`, reply) });
    return message;
  }

  private receive(listenerId: string, channel: string, messages: readonly string[], replies: readonly string[]): void {
    const reply = replies.length > 0 ? this.carry(this.replyChannel(listenerId), replies) : undefined;
    const operation = { action: 'receive', ...this.carry(channel, messages), reply };
    this.operations[this.keys.operations.claim(listenerId)] = operation;
  }

  /** Each request says where its reply goes, so the channel has no address. */
  private replyChannel(listenerId: string): string {
    return this.channel(this.replyKeys, listenerId, `${listenerId}.replies`, null, {
      amqp: { is: 'queue', queue: {} },
    });
  }

  /** Puts messages on a channel, and returns how an operation refers to both. */
  private carry(channel: string, messages: readonly string[]): { channel: Reference; messages: Reference[] } {
    for (const key of messages) this.at(channel).messages[key] = { $ref: `#/components/messages/${key}` };
    return {
      channel: { $ref: `#/channels/${channel}` },
      messages: messages.map((key) => ({ $ref: `#/channels/${channel}/messages/${key}` })),
    };
  }

  private send(handler: string, address: string): void {
    const { exchange, routingKey: key } = parseReplyAddress(address);
    const channel = exchange ? this.routeChannel(exchange, key) : this.queueChannel(key);
    const operation = {
      action: 'send',
      summary: `The result of ${handler}`,
      channel: { $ref: `#/channels/${channel}` },
    };
    this.operations[this.keys.operations.claim(`${handler}.result`)] = operation;
  }

  private bind({ exchange, routingKey, destination, destinationType, arguments: args }: Binding): void {
    const channel = this.at(this.routeChannel(exchange, routingKey));
    const queue = destinationType === 'queue' ? this.queueChannel(destination) : undefined;
    if (queue) Object.assign(channel.messages, this.messagesBy(exchange, routingKey, queue));
    const route = { ...(queue ? { channel: queue } : { exchange: destination }), arguments: unlessEmpty(args) };
    channel['x-routes-to'] = [...((channel['x-routes-to'] as object[] | undefined) ?? []), route];
  }

  /** A contract's message comes by its own route only. Any other may come by each. */
  private messagesBy(exchange: string, routingKey: string, queue: string): Channel['messages'] {
    const contracts = new Map([...this.contracts].map(([contract, { message }]) => [message, contract]));
    const pattern = new TopicPattern(routingKey);
    const comes = (key: string): boolean => {
      const contract = contracts.get(key);
      if (!contract) return true;
      return (
        contract.exchangeName === exchange &&
        (contract.exchangeType === 'fanout' || pattern.matches(contract.routingKey))
      );
    };
    return Object.fromEntries(Object.entries(this.at(queue).messages).filter(([key]) => comes(key)));
  }

  private at(key: string): Channel {
    return this.channels[key] as Channel;
  }
}

function contentTypeOf(type: unknown): string | undefined {
  return type === String ? 'text/plain' : type === Buffer ? 'application/octet-stream' : undefined;
}

function unlessEmpty(table: object = {}): object | undefined {
  return Object.keys(table).length > 0 ? table : undefined;
}
