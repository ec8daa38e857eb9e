import {
  AmqpError,
  Binding,
  Declarables,
  Exchange,
  InvalidListenerError,
  ListenerStage,
  MessageConverter,
  MessageRecoverer,
  nestEnhancerOn,
  Queue,
  RabbitInterceptor,
  RabbitListenerErrorHandler,
  sagaTimeoutsOf,
} from '#boot';
import { type Class, classOf, containerUses, isAnnotated, isSubclass, siteOf, type Token } from '#context';
import { isSingleton, type Wrapper } from './nest-parts.js';

const ROLES: readonly Class[] = [
  MessageConverter,
  RabbitInterceptor,
  ListenerStage,
  MessageRecoverer,
  RabbitListenerErrorHandler,
];
const TOPOLOGY = [Queue, Exchange, Binding, Declarables] as readonly Class[];

/** A provider that is Springhare's business, and the token that it is a bean under. */
export interface ProvidedBean {
  readonly token: Token;
  readonly wrapper: Wrapper;
}

/** Nest applications have many providers that know nothing of Springhare, so a likeness of shape is not enough. */
export function findBeans(wrappers: readonly Wrapper[]): ProvidedBean[] {
  const beans: ProvidedBean[] = [];
  // A class that several modules list is made once for each, and must still declare and listen once.
  const tokensOfClass = new Map<Class, Set<unknown>>();
  const seen = new Set<unknown>();
  for (const wrapper of wrappers) {
    const { instance, token } = wrapper;
    const type = classOf(instance);
    const found: Token[] = ROLES.filter((role) => role === token);
    if (type && !seen.has(instance) && !tokensOfClass.get(type)?.has(token)) {
      if (TOPOLOGY.some((base) => isSubclass(type, base))) found.push(token as Token);
      else if (isAnnotated(type) || hasRole(type)) found.push(type);
      if (!wrapper.isNotMetatype) tokensOfClass.set(type, (tokensOfClass.get(type) ?? new Set()).add(token));
    }
    if (found.length === 0) continue;
    refuseWhatNestIgnores(wrapper, type);
    seen.add(instance);
    beans.push(...found.map((each) => ({ token: each, wrapper })));
  }
  return beans;
}

function hasRole(type: Class): boolean {
  return (
    ROLES.some((role) => isSubclass(type, role)) || 'aroundSend' in type.prototype || 'aroundHandle' in type.prototype
  );
}

function refuseWhatNestIgnores(wrapper: Wrapper, type: Class | undefined): void {
  const refuse = (problem: string): never => {
    throw new AmqpError('INVALID_COMPONENT', problem);
  };
  const lifetime = 'is made anew for each use, since it or what it injects has a scope';
  if (!isSingleton(wrapper) && (ROLES.includes(wrapper.token as Class) || (type && hasRole(type))))
    refuse(`${type?.name ?? wrapper.name} ${lifetime}, and Springhare needs one for the whole application.`);
  if (!type) return;
  for (const { decorator, site, isOfConstructor } of containerUses(type)) {
    if (isOfConstructor && !wrapper.isNotMetatype)
      refuse(
        `${site} has @${decorator}, which Nest ignores. Use Nest's @Inject, or for a named connection ` +
          "@InjectRabbit(RabbitTemplate, 'name') from 'springhare/nest'.",
      );
    if (!isSingleton(wrapper))
      refuse(`${site} has @${decorator}, and ${type.name} ${lifetime}. Move it to another class.`);
  }
  for (const member of sagaTimeoutsOf(type)) {
    const decorator = nestEnhancerOn(type.prototype[member]);
    if (decorator)
      throw new InvalidListenerError(`${siteOf(type, member)} is a saga's timeout, and cannot have ${decorator}.`);
  }
}
