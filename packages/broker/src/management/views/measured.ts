import { badRequest } from '../http/errors.js';
import { type FieldReader, type Query, renderer, type View } from '../http/listing.js';
import type { Range, Sampler } from '../stats/sampler.js';

/** How RabbitMQ's query parameters name the three kinds of history. */
type Kind = 'lengths' | 'msg_rates' | 'data_rates';

/** Each of a sampler's numbers, with its `_details`. */
export function measured<T extends object, Name extends string>(
  sampler: Sampler<T, Name>,
  query: Query,
  kind: Kind,
): View<T> {
  const range = rangeOf(query, kind);
  return Object.fromEntries(
    sampler.names.flatMap((name) => [
      [name, sampler.measures[name]],
      [`${name}_details`, (item: T) => sampler.details(item, name, range)],
    ]),
  );
}

/** As in RabbitMQ, there are none for an object that no message has passed. */
export function messageStats<T extends object, Name extends string>(
  sampler: Sampler<T, Name>,
  query: Query,
): FieldReader<T> {
  const view = measured(sampler, query, 'msg_rates');
  const render = renderer(view, {});
  return (item, only) => {
    if (only !== undefined && Object.hasOwn(view, only)) return { [only]: view[only]?.(item) };
    return query.msg_rates_age === undefined && sampler.isIdle(item) ? undefined : render(item);
  };
}

function rangeOf(query: Query, kind: Kind): Range | undefined {
  const [age, increment] = [query[`${kind}_age`], query[`${kind}_incr`]];
  if (age === undefined || increment === undefined) return undefined;
  if (/^\d+$/.test(age) && /^\d+$/.test(increment)) return { age: Number(age), increment: Number(increment) };
  throw badRequest(`${kind}_age and ${kind}_incr must be whole numbers of seconds`);
}
