export {
  type Annotated,
  Annotation,
  checkDecoratorPlaces,
  type Decorator,
  isAnnotated,
  type Member,
  NO_METADATA,
  parameterTypes,
  siteOf,
  versionsOf,
} from './annotations.js';
export { ApplicationContext, type ContextOptions } from './application-context.js';
export { containerUses } from './container-uses.js';
export {
  Autowired,
  type AutowiredOptions,
  Bean,
  type BeanOptions,
  Component,
  Configuration,
  components as componentAnnotation,
  PostConstruct,
  PreDestroy,
  Primary,
  Qualifier,
  Service,
  Value,
  values as valueAnnotation,
} from './decorators.js';
export type { BuiltIn, Definition, Instances } from './definitions.js';
export { ContextError, type ContextErrorCode, messageOf } from './errors.js';
export { type PropertyLookup, type PropertyValue, resolvePlaceholders } from './placeholders.js';
export { type Class, classOf, isClass, isSubclass, lineage, type Token } from './token.js';
export { NOTHING, splitList, unquote, type ValueType } from './values.js';
