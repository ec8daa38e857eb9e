import type { Api } from '../http/api.js';
import { graphOf } from './graph.js';
import { consumersOf, outlineOf } from './own-outline.js';

export function topologyRoutes(api: Api): void {
  api.get('/api/springhare/topology/:vhost', (call) => {
    const vhost = call.vhost();
    return graphOf(outlineOf(vhost, api.management.statistics), (name) => consumersOf(vhost.queue(name)), call.query);
  });
}
