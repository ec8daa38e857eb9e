import type { ArgumentMetadata, ExecutionContext, PipeTransform, Type } from '@nestjs/common';
import { InvalidListenerError, NEST_PARAMETERS, type UnboundHandler } from '#boot';
import { parametersOf, typeAndSchemaOf } from '#client';
import { type Class, type Member, siteOf } from '#context';

/** Nest's number for `@Body` and for the `@Payload` of its microservices. */
const BODY = '3';

interface Recorded {
  readonly index: number;
  readonly data?: string;
  readonly pipes?: (PipeTransform | Type<PipeTransform>)[];
  readonly schema?: unknown;
  readonly factory?: (data: unknown, context: ExecutionContext) => unknown;
}

/** A parameter of a handler that pipes see. */
export interface PipedParameter {
  readonly index: number;
  /** Whether it is the whole payload, which Springhare fills. */
  readonly isPayload: boolean;
  readonly pipes: readonly (PipeTransform | Type<PipeTransform>)[];
  readonly metadata: ArgumentMetadata;
  valueIn(context: ExecutionContext): unknown;
}

/** The payload, and the parameters that have one of Nest's decorators. */
export function pipedParameters(handler: UnboundHandler, type: Class, member: Member): PipedParameter[] {
  const decorated = nestParametersOf(type, member);
  const stray = handler.kind !== 'message' && decorated.find(({ isPayload, index }) => !isPayload || index > 0);
  if (stray)
    throw new InvalidListenerError(
      `${siteOf(type, member, stray.index)} has a decorator of Nest's, and the parameters of a ${handler.kind} are fixed.`,
    );
  const index = parametersOf(handler).findIndex(({ kind }) => kind === 'payload');
  if (index < 0) return decorated;
  const own = decorated.find((parameter) => parameter.index === index);
  const declared: Type | undefined = Reflect.getMetadata('design:paramtypes', type.prototype, member)?.[index];
  const converted = handler.contract ? typeAndSchemaOf(handler.contract.payload).type : handler.type;
  const isList = handler.isBatch || Array.isArray(converted);
  const metatype = isList ? Array : ((converted as Type | undefined) ?? declared);
  const payload: PipedParameter = {
    index,
    isPayload: true,
    pipes: own?.pipes ?? [],
    metadata: { ...own?.metadata, type: 'body', metatype },
    valueIn: (context: ExecutionContext): unknown => context.getArgByIndex(0),
  };
  return [payload, ...decorated.filter((parameter) => parameter !== own)];
}

/** Those of a method that have one of Nest's decorators. */
export function nestParametersOf(type: Class, member: Member): PipedParameter[] {
  const recorded: Record<string, Recorded> = Reflect.getMetadata(NEST_PARAMETERS, type, member) ?? {};
  const types: Type[] | undefined = Reflect.getMetadata('design:paramtypes', type.prototype, member);
  return Object.entries(recorded).map(([key, { index, data, pipes = [], schema, factory }]) => {
    if (!factory && key.split(':')[0] !== BODY)
      throw new InvalidListenerError(
        `${siteOf(type, member, index)} has a decorator of Nest's that a message cannot fill, such as @Ctx or @Headers. ` +
          "Use Springhare's @RawMessage(), @Header('name'), @Headers() or @Ack().",
      );
    const metadata = { type: factory ? 'custom' : 'body', metatype: types?.[index], data, schema } as ArgumentMetadata;
    const valueIn = (context: ExecutionContext): unknown => {
      if (factory) return factory(data, context);
      const payload = context.getArgByIndex<Record<string, unknown> | null>(0);
      return data ? payload?.[data] : payload;
    };
    return { index, isPayload: !factory && !data, pipes, metadata, valueIn };
  });
}
