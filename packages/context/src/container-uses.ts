import { siteOf } from './annotations.js';
import { autowired, beanMethods, postConstructs, preDestroys, qualifiers, values } from './decorators.js';
import { type Class, lineage } from './token.js';

const DECORATORS = {
  Autowired: autowired,
  Qualifier: qualifiers,
  Value: values,
  Bean: beanMethods,
  PostConstruct: postConstructs,
  PreDestroy: preDestroys,
};

export interface ContainerUse {
  readonly decorator: string;
  readonly site: string;
  readonly isOfConstructor: boolean;
}

/** The places at which a class asks for something that only this container does. */
export function containerUses(type: Class): ContainerUse[] {
  return Object.entries(DECORATORS).flatMap(([decorator, annotation]) =>
    lineage(type)
      .flatMap((owner) => [...annotation.own(owner)])
      .filter(({ member, parameter }) => member !== undefined || parameter !== undefined)
      .map(({ owner, member, parameter }) => ({
        decorator,
        site: siteOf(owner, member, parameter, member !== undefined && member in owner.prototype),
        isOfConstructor: member === undefined,
      })),
  );
}
