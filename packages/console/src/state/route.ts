import { type Query, queryString } from '../text/url.js';
import { Store, useStore } from './store.js';

export interface Route {
  /** The decoded segments: `['queues', '/', 'orders']` for `#/queues/%2F/orders`. */
  path: string[];
  query: Record<string, string>;
  vhost: string;
}

function parseRoute(hash: string): Route {
  const [, pathname = '', search] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const query = Object.fromEntries(new URLSearchParams(search));
  // Unlike decodeURIComponent, this does not throw on a link that was cut short.
  const decode = (segment: string): string =>
    new URLSearchParams(`s=${segment.replace(/[+&]/g, encodeURIComponent)}`).get('s') ?? '';
  const path = pathname.split('/').map(decode);
  return { path, query, vhost: (path.length === 3 ? path[1] : query.vhost) || '/' };
}

export const route = new Store(parseRoute(location.hash));
addEventListener('hashchange', () => route.set(parseRoute(location.hash)));

/** The filter, order and page that each list had when it was last shown. */
const listQueries = new Map<string, Query>();
const listKey = (section: string | undefined): string => JSON.stringify([section, route.value.vhost]);
function noteListQuery(): void {
  const { path, query } = route.value;
  if (path.length === 1) listQueries.set(listKey(path[0]), query);
}
route.subscribe(noteListQuery);
noteListQuery();

/** The way back to a list, as the user left it. */
export function listHref(section: string): string {
  return href([section], listQueries.get(listKey(section)));
}

export function startAfresh(): void {
  listQueries.clear();
  history.replaceState(null, '', '#/');
  route.set(parseRoute(location.hash));
}

export function useRoute(): Route {
  return useStore(route);
}

/** A link within the console. It stays in the current vhost unless the path or the query names another. */
export function href(path: string[], query: Query = {}): string {
  const vhost = query.vhost ?? route.value.vhost;
  const implied = path.length === 3 || vhost === '/';
  return `#/${path.map(encodeURIComponent).join('/')}${queryString({ ...query, vhost: implied ? undefined : vhost })}`;
}

export function queueHref(vhost: string, name: string, query?: Query): string {
  return href(['queues', vhost, name], query);
}

export function exchangeHref(vhost: string, name: string, query?: Query): string {
  return href(['exchanges', vhost, name || 'amq.default'], query);
}

export function navigate(link: string): void {
  location.hash = link;
}

/** Keeps the address shareable as filters change, without filling the history. */
export function setQuery(changes: Query): void {
  history.replaceState(null, '', href(route.value.path, { ...route.value.query, ...changes }));
  route.set(parseRoute(location.hash));
}

export function usePageNumber(): number {
  return Math.max(1, Number.parseInt(useRoute().query.page ?? '', 10) || 1);
}
