import type { Api } from '../http/api.js';
import { badRequest } from '../http/errors.js';

const OK = { status: 'ok' };

/** A broker of one node that answers at all passes these. */
const ALWAYS_PASSED = [
  'virtual-hosts',
  'node-is-quorum-critical',
  'metadata-store/initialized',
  'is-in-service',
  'ready-to-serve-clients',
  'below-node-connection-limit',
];

export function healthRoutes(api: Api): void {
  const { model, listeners } = api.management;

  for (const check of ALWAYS_PASSED) api.get(`/api/health/checks/${check}`, () => OK);
  api.get('/api/aliveness-test/:vhost', (call) => call.vhost() && OK);

  const alarms = (): object => {
    if (model.alarms.size === 0) return OK;
    return failed('There are alarms in effect in the cluster', {
      alarms: Array.from(model.alarms.keys(), (resource) => ({ resource })),
    });
  };
  for (const path of ['health/checks/alarms', 'health/checks/local-alarms', 'healthchecks/node'])
    api.get(`/api/${path}`, alarms);

  api.get('/api/health/checks/certificate-expiration/:within/:unit', () => {
    if (!listeners.some(({ protocol }) => protocol === 'amqp/ssl')) return OK;
    throw badRequest("The check of a certificate's expiry is not implemented.");
  });
  api.get('/api/health/checks/port-listener/:port', (call) => {
    const port = Number(call.param('port'));
    const ports = listeners.map((listener) => listener.port);
    return ports.includes(port) ? { ...OK, port } : failed('No active listener', { missing: port, ports });
  });
  api.get('/api/health/checks/protocol-listener/:protocols', (call) => {
    const protocols: string[] = listeners.map((listener) => listener.protocol);
    const asked = call.param('protocols').toLowerCase().split(',');
    const missing = asked.filter((protocol) => !protocols.includes(ALIASES.get(protocol) ?? protocol));
    return missing.length === 0 ? { ...OK, protocols } : failed('No active listener', { missing, protocols });
  });
}

const ALIASES = new Map([
  ['amqp091', 'amqp'],
  ['amqps', 'amqp/ssl'],
  ['web-stomp', 'http/web-stomp'],
]);

function failed(reason: string, details: object): Response {
  return Response.json({ status: 'failed', reason, ...details }, { status: 503 });
}
