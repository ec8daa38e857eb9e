import { Annotation, type Decorator } from './annotations.js';
import type { Class, Token } from './token.js';
import type { ValueType } from './values.js';

export interface BeanOptions {
  /** The name that `@Qualifier` and `get` use. Default: the method's name. */
  name?: string | symbol;
  /** The bean's class. Default: the method's return type or, where that is not recorded, the class of its result. */
  type?: Class;
  /** A method of the bean to call and await at start-up, for classes that you cannot decorate. Default: none. */
  initMethod?: string;
  /**
   * A method of the bean to call and await at the end, or `false` for none.
   * Default: `close` or `Symbol.asyncDispose`, if the bean has one and no `@PreDestroy` method.
   */
  destroyMethod?: string | false;
}

export interface AutowiredOptions {
  /** With `false`, a missing bean is no error and nothing is injected. Default: `true`. */
  required?: boolean;
}

export const components = new Annotation<{ name?: string | symbol }>(['class']);
export const beanMethods = new Annotation<BeanOptions>(['method']);
export const primaries = new Annotation<true>(['class', 'method']);
export const autowired = new Annotation<AutowiredOptions & { token?: Token | (() => Token) }>([
  'property',
  'parameter',
  'method',
]);
export const qualifiers = new Annotation<string | symbol>(['property', 'parameter', 'method', 'class']);
export const values = new Annotation<{ expression: string; type?: ValueType }>(['property', 'parameter']);
export const postConstructs = new Annotation<true>(['method']);
export const preDestroys = new Annotation<true>(['method']);

/** Marks a class of which the container makes one instance. Its name defaults to the class's, in camel case. */
export function Component(name?: string | symbol): ClassDecorator {
  return components.decorator('Component', { name });
}

/** A `@Component` that holds business logic. */
export function Service(name?: string | symbol): ClassDecorator {
  return components.decorator('Service', { name });
}

/** A `@Component` that holds `@Bean` methods. */
export function Configuration(name?: string | symbol): ClassDecorator {
  return components.decorator('Configuration', { name });
}

/** Marks a method whose result is a bean. It runs once, however often it is called, and may be async. */
export function Bean(nameTypeOrOptions: string | symbol | Class | BeanOptions = {}): MethodDecorator {
  const given = nameTypeOrOptions;
  if (typeof given === 'object') return beanMethods.decorator('Bean', given);
  return beanMethods.decorator('Bean', typeof given === 'function' ? { type: given } : { name: given });
}

/** Makes a bean the choice where several have the wanted class. */
export function Primary(): ClassDecorator & MethodDecorator {
  return primaries.decorator('Primary', true);
}

/**
 * Injects a bean into a property or parameter, or into each parameter of a method. The token defaults to the
 * declared type; write `() => Type` for a class that is defined later.
 */
export function Autowired(token?: Token | (() => Token), options: AutowiredOptions = {}): Decorator {
  return autowired.decorator('Autowired', { ...options, token });
}

/** Injects the bean with this name. On a class or a `@Bean` method, gives the name. */
export function Qualifier(name: string | symbol): Decorator {
  return qualifiers.decorator('Qualifier', name);
}

/** Injects a setting, as in `@Value('${orders.limit:100}')`, converted to `type` or else to the declared type. */
export function Value(expression: string, type?: ValueType): Decorator {
  return values.decorator('Value', { expression, type });
}

/** Marks a method to call and await once the bean is injected, before any bean that depends on it is made. */
export function PostConstruct(): MethodDecorator {
  return postConstructs.decorator('PostConstruct', true);
}

/** Marks a method to call and await at the end, while the beans that it depends on still work. */
export function PreDestroy(): MethodDecorator {
  return preDestroys.decorator('PreDestroy', true);
}
