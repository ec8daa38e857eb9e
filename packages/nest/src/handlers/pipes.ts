// A ValidationPipe converts and validates as Springhare does. Both together would run each @Transform twice.
import { ValidationPipe } from '@nestjs/common';
import type { UnboundHandler } from '#boot';
import { isUserClass } from '#client';
import type { Wrapper } from '../nest-parts.js';
import type { Enhancers } from './enhancers.js';

const isValidationPipe = (pipe: unknown): boolean => pipe instanceof ValidationPipe;

/** These say by themselves what a valid payload is, for senders and receivers alike. */
const checksItself = ({ contract, schema }: UnboundHandler): boolean => Boolean(contract ?? schema);

export function withNeededPipes(enhancers: Enhancers, handler: UnboundHandler): Enhancers {
  const parameters = enhancers.parameters.flatMap((parameter) => {
    if (!parameter.isPayload) return parameter;
    const pipes = parameter.pipes.filter((pipe) => !(checksItself(handler) && isValidationPipe(pipe)));
    return pipes.length > 0 ? { ...parameter, pipes } : [];
  });
  return { ...enhancers, parameters };
}

export function leavesConversionToPipe(
  handler: UnboundHandler,
  shared: Enhancers,
  scoped: readonly Wrapper[],
): boolean {
  const payload = shared.parameters.find(({ isPayload }) => isPayload);
  const pipes = [...(payload?.pipes ?? []), ...scoped.map(({ instance }) => instance)];
  const isOfClass = isUserClass(handler.type) && !handler.isBatch;
  return isOfClass && !checksItself(handler) && pipes.some(isValidationPipe);
}
