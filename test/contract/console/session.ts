import { afterAll, beforeAll, expect } from 'vitest';
import { type ConsoleServer, startConsole } from '../../../packages/cli/src/console/server.js';
import { Api } from '../http/api.js';

/** A session on `springhare console`, in the vhost of the API that it came from. */
export class Session extends Api {
  token = '';

  override get authorization(): string {
    return `Bearer ${this.token}`;
  }

  /** RabbitMQ's parked messages are read first, and a quorum queue only when asked. */
  async groups(queue: string) {
    const path = `/springhare/parked/~/${queue}`;
    if ((await this.read(`${path}/groups`)).reading?.state === 'unread') await this.post(`${path}/read`);
    let answer: any;
    await expect
      .poll(async () => {
        answer = await this.read(`${path}/groups`);
        return answer.reading?.state ?? 'done';
      })
      .toMatch(/done|refused/);
    return answer;
  }
}

export async function logIn(consoleUrl: string, as: Api): Promise<Session> {
  const response = await fetch(`${consoleUrl}/api/springhare/session`, {
    method: 'POST',
    headers: { authorization: as.authorization },
  });
  const { token } = (await response.json()) as { token: string };
  return Object.assign(new Session({ ...as.target, managementUrl: consoleUrl }), { token, vhost: as.vhost });
}

/** Serves the console for the file's broker, and returns a function that logs in. */
export function useRemoteConsole(api: Api) {
  let server: ConsoleServer;
  beforeAll(async () => {
    server = await startConsole({ broker: { url: api.target.url, managementUrl: api.target.managementUrl }, port: 0 });
  });
  afterAll(() => server?.close());
  return (as: Api = api) => logIn(server.url, as);
}
