import { fieldValue } from '../text/format.js';
import { path, type Query } from '../text/url.js';
import { type Polled, SLOWLY, usePoll } from './poll.js';
import type { Connection, Named, Paged } from './types.js';

interface Found {
  names: string[];
  /** Some are still those for an earlier text. */
  isOutdated: boolean;
}

/**
 * The first few queues or exchanges whose names contain the text, and before them the one of that very name. The broker
 * searches, as there may be thousands.
 */
export function useNames(kind: 'queue' | 'exchange', vhost: string, text: string | null, limit: number): Found {
  const useSearch = (search: Query, isWanted: boolean): Polled<Paged<Named>> =>
    usePoll(isWanted ? path`/${kind}s/${vhost}` : null, {
      query: { page: 1, page_size: limit, columns: 'name', sort: 'name', ...search },
      hold: () => true,
    });
  const exact = useSearch(
    { name: `^${text?.replace(/[^\w\u0080-\uffff]/g, '\\$&')}$`, use_regex: true },
    Boolean(text),
  );
  const containing = useSearch({ name: text ?? '' }, text !== null);
  const names = [exact, containing].flatMap(({ data }) => data?.items.map(({ name }) => name) ?? []).filter(Boolean);
  return { names: [...new Set(names)], isOutdated: Boolean(exact.isOutdated || containing.isOutdated) };
}

export const CLIENT_COLUMNS = 'client_properties.connection_name,client_properties.product';

export function clientName({ client_properties: client }: Connection): string {
  return fieldValue(client?.connection_name ?? client?.product ?? '');
}

/** Gives the name of the application behind a connection. */
export function useClientNames(): (connection: string | undefined) => string {
  const { data = [] } = usePoll<Connection[]>('/connections', {
    query: { columns: `name,${CLIENT_COLUMNS}` },
    every: SLOWLY,
  });
  const names = new Map(data.map((connection) => [connection.name, clientName(connection)]));
  return (connection) => names.get(connection ?? '') ?? '';
}
