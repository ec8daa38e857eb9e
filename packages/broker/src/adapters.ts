import type { Listen, ListenerProtocol } from './listener.js';

export interface Adapter {
  readonly protocol: ListenerProtocol;
  readonly portOption: 'managementPort' | 'stompPort' | 'webStompPort';
  load(): Promise<{ listen: Listen }>;
}

/** The protocols beside AMQP. Each is loaded only when its port is given. */
export const ADAPTERS: readonly Adapter[] = [
  { protocol: 'stomp', portOption: 'stompPort', load: () => import('./stomp/listen.js') },
  { protocol: 'http/web-stomp', portOption: 'webStompPort', load: () => import('./stomp/web-listen.js') },
  { protocol: 'http', portOption: 'managementPort', load: () => import('./management/listen.js') },
];
