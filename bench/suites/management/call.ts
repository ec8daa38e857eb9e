export async function request(managementUrl: string, path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Basic ${btoa('guest:guest')}`, 'content-type': 'application/json' };
  const response = await fetch(`${managementUrl}/api${path}`, { ...init, headers });
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return response;
}

export async function call(managementUrl: string, method: string, path: string, body?: object): Promise<string> {
  return (await request(managementUrl, path, { method, body: JSON.stringify(body) })).text();
}
