import { Inject, type InjectionToken } from '@nestjs/common';
import {
  AmqpTemplate,
  BatchingRabbitTemplate,
  ConnectionFactory,
  Database,
  InvalidSettingError,
  ListenerRegistry,
  Outbox,
  RabbitAdmin,
  RabbitApplication,
  RabbitConnection,
  RabbitTemplate,
  Scheduler,
} from '#boot';
import type { Class } from '#context';

/** Something of Springhare's that a provider can inject. */
export interface Injectable {
  readonly type: Class<object>;
  /** Its public members that are not on its prototype. */
  readonly fields: readonly string[];
  find(application: RabbitApplication): object;
}

interface ConnectionPart extends Omit<Injectable, 'find'> {
  pick(connection: RabbitConnection): object;
}

const CONNECTION_PARTS = new Map<Class, ConnectionPart>([
  [RabbitTemplate, { type: RabbitTemplate, fields: [], pick: ({ template }) => template }],
  [AmqpTemplate, { type: RabbitTemplate, fields: [], pick: ({ template }) => template }],
  [BatchingRabbitTemplate, { type: BatchingRabbitTemplate, fields: [], pick: (each) => each.batchingTemplate }],
  [RabbitAdmin, { type: RabbitAdmin, fields: [], pick: ({ admin }) => admin }],
  [ConnectionFactory, { type: ConnectionFactory, fields: ['parts'], pick: (each) => each.connectionFactory }],
  [
    RabbitConnection,
    {
      type: RabbitConnection,
      fields: ['name', 'broker', 'connectionFactory', 'template', 'batchingTemplate', 'admin'],
      pick: (connection) => connection,
    },
  ],
]);

/** Their methods return promises, and so can wait for the start. */
export const ASYNCHRONOUS: readonly Class[] = [
  RabbitTemplate,
  BatchingRabbitTemplate,
  RabbitAdmin,
  Database,
  Scheduler,
  Outbox,
];

/** By token. Those of named connections are added as classes ask for them, since `forRootAsync` learns the names too late. */
export const injectables = new Map<InjectionToken, Injectable>();

// Without a name, the container refuses to guess among several connections of which none is the default.
for (const [token, { type, fields }] of CONNECTION_PARTS)
  injectables.set(token, { type, fields, find: (app) => app.get(token) as object });
for (const type of [RabbitApplication, ListenerRegistry, Database, Scheduler, Outbox] as Class<object>[])
  injectables.set(type, { type, fields: [], find: (app) => app.get(type) });

/** The token of a named connection's template, admin or connection, for `inject`, `get` and `overrideProvider`. */
export function getRabbitToken(part: Class, connection: string): string {
  const known = CONNECTION_PARTS.get(part);
  if (!known || typeof connection !== 'string') {
    const names = [...CONNECTION_PARTS.keys()].map(({ name }) => name).join(', ');
    throw new InvalidSettingError(
      `Give one of ${names}, and the name of a connection, as in (RabbitTemplate, 'audit').`,
    );
  }
  const token = `${part.name} of the connection '${connection}'`;
  injectables.set(token, { ...known, find: (app) => known.pick(app.connection(connection)) });
  return token;
}

/**
 * Injects the template, admin or connection of one of the named `connections`.
 * @example constructor(@InjectRabbit(RabbitTemplate, 'audit') private readonly audit: RabbitTemplate) {}
 */
export function InjectRabbit(part: Class, connection: string): PropertyDecorator & ParameterDecorator {
  return Inject(getRabbitToken(part, connection));
}
