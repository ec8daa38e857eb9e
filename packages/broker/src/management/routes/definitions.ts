import { exportDefinitions, importDefinitions, parseDefinitions } from '../../definitions/index.js';
import type { Api } from '../http/api.js';
import { LARGE_BODY, readBytes } from '../http/body.js';
import type { Call } from '../http/call.js';
import { badRequest } from '../http/errors.js';

export function definitionRoutes(routes: Api): void {
  const api = routes.for('administrator');
  const { management } = api;
  const vhostOf = (call: Call): string | undefined => (call.has('vhost') ? call.vhost().name : undefined);

  api.get('/api/definitions/:vhost?', (call) => exportDefinitions(management, vhostOf(call)));
  api.post('/api/definitions/:vhost?', async (call) => {
    const document = parseDefinitions(await uploaded(call));
    importDefinitions(document, management, vhostOf(call));
  });
}

/** The body itself, or the `file` of a form, as `curl -F` sends it. */
async function uploaded({ request }: Call): Promise<Uint8Array> {
  const bytes = await readBytes(request, LARGE_BODY);
  const type = request.headers['content-type'];
  if (!type?.startsWith('multipart/form-data')) return bytes;
  const form = await new Response(bytes, { headers: { 'content-type': type } }).formData().catch(() => undefined);
  const file = form?.get('file');
  if (!file) throw badRequest("The form needs a part named 'file'.");
  return new Uint8Array(await new Response(file).arrayBuffer());
}
