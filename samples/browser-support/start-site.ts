import { RabbitApplication } from 'springhare';
import { Broker } from 'springhare/broker';
import { type Site, servePage } from './serve-page.js';

/** Starts a broker with Web STOMP, a sample's service, and the server of its page. */
export async function startSite(sample: string, service: object, port: number): Promise<Site> {
  const broker = await Broker.start({ port: 0, webStompPort: 0 });
  const app = await RabbitApplication.run({ components: [service], rabbitmq: { url: broker.url } });
  const site = await servePage(sample, port, broker.webStompUrl as string);
  return {
    url: site.url,
    async close(): Promise<void> {
      for (const part of [site, app, broker]) await part.close();
    },
  };
}
