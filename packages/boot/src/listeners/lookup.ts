import { ContextError, type PropertyValue, type Token } from '#context';
import type { OuterContainer } from '../outer-container.js';

/** What listeners' decorators can ask of the container that holds their objects. */
export interface ListenerLookup {
  /** The value for a `${key}` placeholder, or `undefined` if it is not set. Default: nothing is set. */
  setting?(key: string): PropertyValue | undefined;
  /** The bean that `errorHandler`, `recoverer` or `'#{name}'` names, or `undefined`. Default: there is none. */
  bean?(token: Token): unknown;
  readonly outer?: OuterContainer;
}

export function requireBean(lookup: ListenerLookup, token: Token): unknown {
  const bean = lookup.bean?.(token);
  if (bean !== undefined) return bean;
  const wanted = typeof token === 'function' ? `of the class ${token.name}` : `named '${String(token)}'`;
  throw new ContextError('NO_SUCH_BEAN', `There is no bean ${wanted}.`);
}
