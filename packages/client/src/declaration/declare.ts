import type { Connection } from '../connection/connection.js';
import { explained } from '../connection/refusal.js';
import { AmqpError, BrokerError, hasCode, messageOf } from '../errors.js';
import { Binding } from '../topology/binding.js';
import type { Declarable } from '../topology/declarable.js';
import { DELAYED_TYPE, DELAYED_TYPE_ARGUMENT, type Exchange } from '../topology/exchange.js';
import { Queue } from '../topology/queue.js';

export function describe(declarable: Declarable): string {
  if (declarable instanceof Queue) return `queue "${declarable.name}"`;
  if (!(declarable instanceof Binding)) return `exchange "${declarable.name}"`;
  return `the binding of ${declarable.destinationType} "${declarable.destination}" to exchange "${declarable.exchange}"`;
}

const UNKNOWN_TYPE = /(unknown|invalid) exchange type/;

/** Connections to brokers that turned out not to have the delayed exchange type. */
const withoutDelayedType = new WeakSet<Connection>();

/** Before 4.0, RabbitMQ answers an exchange type that it lacks by closing the whole connection. */
function declarePluginType(connection: Connection, exchange: Exchange, delayed: boolean): Promise<void> {
  const declareOn = ({ pool }: Connection): Promise<void> =>
    pool.use((channel) =>
      delayed
        ? channel.declareExchange(exchange, DELAYED_TYPE, { [DELAYED_TYPE_ARGUMENT]: exchange.type })
        : channel.declareExchange(exchange),
    );
  return connection.majorVersion < 4 ? connection.aside('probe', declareOn) : declareOn(connection);
}

/** Resolves to false if the broker lacks the type, or if the exchange dates from when it did. */
async function declareDelayed(connection: Connection, exchange: Exchange): Promise<boolean> {
  if (withoutDelayedType.has(connection)) return false;
  try {
    await declarePluginType(connection, exchange, true);
    return true;
  } catch (error) {
    if (UNKNOWN_TYPE.test(messageOf(error))) withoutDelayedType.add(connection);
    else if (!messageOf(error).includes("inequivalent arg 'type'")) throw error;
    return false;
  }
}

/** RabbitMQ 4.2.6 and 4.3.0 want configure permission for a look. A binding or a send shows a missing exchange too. */
async function checkBuiltIn({ pool }: Connection, name: string): Promise<void> {
  try {
    await pool.use((channel) => channel.checkExchange(name));
  } catch (error) {
    if (!hasCode(error, 'ACCESS_REFUSED')) throw error;
  }
}

async function declareExchange(connection: Connection, exchange: Exchange): Promise<boolean> {
  if (exchange.name === '') return false;
  if (exchange.name.startsWith('amq.')) await checkBuiltIn(connection, exchange.name);
  else if (exchange.delayed && (await declareDelayed(connection, exchange))) return true;
  else if (!/^(direct|fanout|topic|headers)$/.test(exchange.type)) await declarePluginType(connection, exchange, false);
  else await connection.pool.use((channel) => channel.declareExchange(exchange));
  return false;
}

export function cureFor(error: unknown, declarable: Declarable): string {
  const text = messageOf(error);
  if (text.includes(`current is '${DELAYED_TYPE}'`)) {
    if (!(declarable as Exchange).delayed) return 'It is a delayed exchange: declare it with { delayed: true }.';
    return (
      'The delay plugin made this exchange, and the broker no longer has the plugin. Delete the exchange and start ' +
      'again: it comes back as a plain one, and delays keep working. Bindings that other programs made must be made again.'
    );
  }
  if (text.includes('inequivalent arg')) {
    return (
      'It exists with other settings, and was left as it is. Declare it as it is, use a policy for the change, or run ' +
      "'springhare topology apply', which changes it and keeps its messages and bindings."
    );
  }
  if (text.includes('transient_nonexcl_queues')) {
    return (
      'This broker takes no queue that is neither durable nor exclusive. Leave out durable: false, and use autoDelete ' +
      'or expires to have the queue removed, or use an AnonymousQueue.'
    );
  }
  if (/invalid arg.*'x-(?:queue-mode|consumer-timeout)'/.test(text)) {
    return 'From RabbitMQ 4.3, no queue takes x-queue-mode, and only a quorum queue takes consumerTimeout. Leave it out.';
  }
  if (hasCode(error, 'NOT_FOUND')) return 'Declare that too, or create it on the broker.';
  if (!hasCode(error, 'ACCESS_REFUSED')) return '';
  return "Grant the permission, or set declare: false. If 'springhare topology apply' was interrupted, run it again.";
}

/** Resolves to whether the result is an exchange that delays messages itself. */
export async function declare(connection: Connection, declarable: Declarable): Promise<boolean> {
  try {
    if (declarable instanceof Queue) await connection.pool.use((channel) => channel.declareQueue(declarable));
    else if (!(declarable instanceof Binding)) return await declareExchange(connection, declarable);
    else if (declarable.exchange !== '' || declarable.routingKey !== declarable.destination) {
      await connection.pool.use((channel) => channel.bind(declarable));
    }
    return false;
  } catch (error) {
    const doing = `declare ${describe(declarable)}`;
    if (error instanceof BrokerError) throw explained(error, doing, cureFor(error, declarable));
    if (!connection.open) throw error;
    const code = error instanceof AmqpError ? error.code : 'DECLARATION_FAILED';
    throw new AmqpError(code, `Could not ${doing}: ${messageOf(error)}`, { cause: error });
  }
}
