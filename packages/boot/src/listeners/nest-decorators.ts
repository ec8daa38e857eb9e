// Nest's decorators only leave metadata, which is read here without importing Nest.
import { type Class, type Member, siteOf, versionsOf } from '#context';
import { InvalidListenerError } from '../errors.js';

export const NEST_ENHANCERS = {
  UseGuards: '__guards__',
  UsePipes: '__pipes__',
  UseInterceptors: '__interceptors__',
  UseFilters: '__exceptionFilters__',
} as const;
export const NEST_PARAMETERS = '__routeArguments__';
const SCOPE_OPTIONS = 'scope:options';
const REQUEST_SCOPE = 2;

/** The name of a decorator such as `@UseGuards` on a class or a method. */
export function nestEnhancerOn(target: object | undefined): string | undefined {
  const found = Object.entries(NEST_ENHANCERS).find(([, key]) => target && Reflect.getMetadata(key, target)?.length);
  return found && `@${found[0]}`;
}

/** Ignoring a guard would let messages past. */
export function refuseNestDecorators(type: Class, members: readonly Member[]): void {
  const refuse = (site: string, decorator: string | false | undefined): void => {
    if (!decorator) return;
    throw new InvalidListenerError(
      `${site} has Nest's ${decorator}, which would be ignored here. Make ${type.name} a provider of a Nest ` +
        "application that imports SpringhareModule from 'springhare/nest', or remove the decorator.",
    );
  };
  refuse(type.name, nestEnhancerOn(type));
  refuse(type.name, Reflect.getMetadata(SCOPE_OPTIONS, type)?.scope === REQUEST_SCOPE && 'request scope');
  for (const member of members) {
    for (const method of versionsOf(type, member)) refuse(siteOf(type, member), nestEnhancerOn(method));
    refuse(siteOf(type, member), Reflect.hasMetadata(NEST_PARAMETERS, type, member) && 'decorator on a parameter');
  }
}
