import type { ListenerDefaults, ListenerEndpoint, ListenerStage } from '#client';
import type { Extensions } from '../extensions.js';

/** The listener options that beans and modules can give to every listener of a connection. */
export type SharedListenerOptions = Pick<ListenerDefaults, 'errorHandler' | 'recoverer' | 'stages'>;

/** Where a listener gets what its own options leave out, strongest first. */
export interface DefaultSources {
  /** `rabbitmq.listener`. */
  readonly configured: ListenerDefaults;
  readonly beans: Extensions;
  readonly modules: readonly SharedListenerOptions[];
}

/** Gathers the defaults for all the endpoints of a connection, and returns the function that gives them to one. */
export function gatherListenerDefaults(
  endpoints: readonly ListenerEndpoint[],
  { configured, beans, modules }: DefaultSources,
): (endpoint: ListenerEndpoint) => ListenerEndpoint {
  const named = new Set(
    endpoints.flatMap(({ errorHandler, recoverer, stages }) => [errorHandler, recoverer, stages].flat()),
  );
  const errorHandler =
    configured.errorHandler ?? beans.errorHandler(named) ?? modules.find((each) => each.errorHandler)?.errorHandler;
  const recoverer = configured.recoverer ?? beans.recoverer(named) ?? modules.find((each) => each.recoverer)?.recoverer;
  // The client puts those of `rabbitmq.listener` around these.
  const stages = [...modules.flatMap((each) => each.stages ?? []), ...beans.stages(named)];
  // What is no list passes as it is, for the client to refuse.
  const withOwn = (own: readonly ListenerStage[]): readonly ListenerStage[] =>
    Array.isArray(own) ? [...stages, ...own] : own;
  return (endpoint) => ({
    ...endpoint,
    errorHandler: endpoint.errorHandler ?? errorHandler,
    recoverer: endpoint.recoverer ?? recoverer,
    stages: withOwn(endpoint.stages ?? []),
  });
}
