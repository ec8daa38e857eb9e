import {
  AmqpError,
  AmqpTemplate,
  BatchingRabbitTemplate,
  ConnectionFactory,
  RabbitAdmin,
  RabbitTemplate,
} from '#client';
import { type ApplicationContext, type BuiltIn, ContextError } from '#context';
import { DEFAULT_CONNECTION } from './options.js';
import { RabbitConnection } from './rabbit-connection.js';

const PARTS = [
  { name: 'rabbitTemplate', type: RabbitTemplate, part: 'template', aliases: [AmqpTemplate] },
  { name: 'batchingRabbitTemplate', type: BatchingRabbitTemplate, part: 'batchingTemplate' },
  { name: 'rabbitAdmin', type: RabbitAdmin, part: 'admin' },
  { name: 'connectionFactory', type: ConnectionFactory, part: 'connectionFactory' },
] as const;

/**
 * The beans of each connection. They answer to its name as a qualifier; without one, the default connection's are
 * meant, or those of the only one.
 */
export function connectionBeans(names: readonly string[], open: (name: string) => RabbitConnection): BuiltIn[] {
  return names.flatMap((connection) => {
    const primary = connection === DEFAULT_CONNECTION;
    const parts = PARTS.map(({ name, part, ...rest }) => ({
      ...rest,
      name: primary ? name : connection,
      primary,
      create: (): unknown => open(connection)[part],
    }));
    return [...parts, { name: connection, type: RabbitConnection, primary, create: (): unknown => open(connection) }];
  });
}

/** In Spring such a bean chooses the broker. Here the listeners and templates would silently use another. */
export function refuseOwnConnectionFactory({ started }: ApplicationContext): void {
  for (const [{ label, source }, value] of started) {
    if (!(value instanceof ConnectionFactory) || source.kind === 'builtIn') continue;
    throw new ContextError(
      'INVALID_COMPONENT',
      `${label} is a ConnectionFactory, and the application makes its own. Give its options as \`rabbitmq\`, or in \`connections\`.`,
    );
  }
}

export function noSuchConnection(name: string, names: Iterable<string>): AmqpError {
  return new AmqpError('NO_SUCH_CONNECTION', `There is no connection '${name}'. There are: ${[...names].join(', ')}.`);
}
