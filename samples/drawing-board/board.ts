import { Broker } from 'springhare/broker';
import { type Site, servePage } from '../browser-support/serve-page.js';

/** The board needs no service of its own: the windows reach each other through a topic. */
export async function startBoard(port: number): Promise<Site> {
  const broker = await Broker.start({ port: 0, webStompPort: 0 });
  const site = await servePage('drawing-board', port, broker.webStompUrl as string);
  return { url: site.url, close: () => site.close().then(() => broker.close()) };
}
