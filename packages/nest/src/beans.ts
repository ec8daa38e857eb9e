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
import { type Class, classOf, containerUses, isAnnotated, isClass, isSubclass, siteOf, type Token } from '#context';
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
  for (const wrapper of wrappers) {
    const { instance, token } = wrapper;
    const type = classOf(instance);
    if (!isSingleton(wrapper) && !type && isClass(token) && isAnnotated(token) && !wrapper.isAlias)
      refuse(`${token.name} comes from a factory that has a scope, so its decorators cannot be found. Use useClass.`);
    const own = type && tokenOf(type, token as Token);
    const tokens = [...ROLES.filter((role) => role === token), ...(own && !isRepeat(wrapper, beans) ? [own] : [])];
    if (tokens.length > 0) refuseWhatNestIgnores(wrapper, type);
    beans.push(...tokens.map((each) => ({ token: each, wrapper })));
  }
  return beans;
}

function tokenOf(type: Class, provided: Token): Token | undefined {
  if (TOPOLOGY.some((base) => isSubclass(type, base))) return provided;
  return isAnnotated(type) || hasRole(type) ? type : undefined;
}

/** An alias gives an object again, and a class that several modules list is made for each. It must still listen once. */
function isRepeat(wrapper: Wrapper, beans: readonly ProvidedBean[]): boolean {
  const { instance, token, metatype, isNotMetatype } = wrapper;
  if (beans.some((bean) => bean.wrapper.instance === instance)) return true;
  if (isNotMetatype || !beans.some((bean) => bean.wrapper.metatype === metatype && bean.wrapper.token === token))
    return false;
  const [use] = containerUses(metatype as Class);
  if (use)
    refuse(
      `${use.site} has @${use.decorator}, and several modules provide its class. Provide it in one, and export it.`,
    );
  return true;
}

function refuse(problem: string): never {
  throw new AmqpError('INVALID_COMPONENT', problem);
}

function hasRole(type: Class): boolean {
  return (
    ROLES.some((role) => isSubclass(type, role)) || 'aroundSend' in type.prototype || 'aroundHandle' in type.prototype
  );
}

function refuseWhatNestIgnores(wrapper: Wrapper, type: Class | undefined): void {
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
