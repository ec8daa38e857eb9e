import { parseDefinitionsFile } from '#conventions';
import { exportDefinitions, importDefinitions, inSlices } from '../../definitions/index.js';
import type { Api } from '../http/api.js';
import { readBytes } from '../http/body.js';
import type { Call } from '../http/call.js';
import { badRequest } from '../http/errors.js';
import { MOST_DEFINITIONS_BYTES, requireRoom } from './definitions-limits.js';

export function definitionRoutes(routes: Api): void {
  const api = routes.for('administrator');
  const { management } = api;
  const vhostOf = (call: Call): string | undefined => (call.has('vhost') ? call.vhost().name : undefined);

  const load = async (bytes: Uint8Array, call: Call): Promise<object> => {
    const file = await inSlices(parseDefinitionsFile(bytes), management.model);
    requireRoom(file.json);
    const options = { vhost: vhostOf(call), defaultVhost: call.query.default_vhost, keepsAdministrator: true };
    const { counts, vhosts, warnings } = await importDefinitions(file, management, options);
    return { counts, vhosts, warnings };
  };
  // Imports take turns, or each would count on the same free heap.
  let lastImport: Promise<unknown> = Promise.resolve();

  api.get('/api/definitions/:vhost?', (call) => exportDefinitions(management, vhostOf(call)));
  api.post('/api/definitions/:vhost?', async (call) => {
    const bytes = await uploaded(call);
    const loading = lastImport.then(() => load(bytes, call));
    lastImport = loading.catch(() => {});
    const result = await loading;
    // RabbitMQ's answer has no body, so the result goes only to a caller that asks for one.
    return call.request.headers.prefer?.includes('return=representation') ? result : undefined;
  });
}

/** The body itself, or the `file` of a form, as `curl -F` sends it. */
async function uploaded({ request }: Call): Promise<Uint8Array> {
  const bytes = await readBytes(request, MOST_DEFINITIONS_BYTES);
  const type = request.headers['content-type'];
  if (!type?.startsWith('multipart/form-data')) return bytes;
  const form = await new Response(bytes, { headers: { 'content-type': type } }).formData().catch(() => undefined);
  const file = form?.get('file');
  if (!file) throw badRequest("The form needs a part named 'file'.");
  return new Uint8Array(await new Response(file).arrayBuffer());
}
