import type { ApplicationConfig, ModuleRef, ModulesContainer } from '@nestjs/core';
import { STATIC_CONTEXT } from '@nestjs/core/injector/constants.js';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import type { Module } from '@nestjs/core/injector/module.js';

/** What is used of one Nest application. */
export interface NestParts {
  readonly modules: ModulesContainer;
  readonly moduleRef: ModuleRef;
  readonly config: ApplicationConfig;
}

/** Nest's record of a provider or a controller. */
export type Wrapper = InstanceWrapper & { readonly host: Module };

export function providersAndControllers(modules: ModulesContainer): Wrapper[] {
  return [...modules.values()].flatMap(({ providers, controllers }) => [
    ...providers.values(),
    ...controllers.values(),
  ]) as Wrapper[];
}

export function areAllMade(modules: ModulesContainer): boolean {
  return providersAndControllers(modules).every(
    (wrapper) => !isSingleton(wrapper) || wrapper.getInstanceByContextId(STATIC_CONTEXT).isResolved,
  );
}

/** Otherwise its `instance` is only an empty object of its class. */
export function isSingleton(wrapper: InstanceWrapper): boolean {
  return !wrapper.isTransient && wrapper.isDependencyTreeStatic();
}
