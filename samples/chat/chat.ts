import { RabbitApplication } from 'springhare';
import { Broker } from 'springhare/broker';
import { type Site, servePage } from '../browser-support/serve-page.js';
import { ChatRoom } from './chat-room.js';

export async function startChat(port: number): Promise<Site> {
  const broker = await Broker.start({ port: 0, webStompPort: 0 });
  const app = await RabbitApplication.run({ components: [ChatRoom], rabbitmq: { url: broker.url } });
  const site = await servePage('chat', port, broker.webStompUrl as string);
  return {
    url: site.url,
    async close(): Promise<void> {
      for (const part of [site, app, broker]) await part.close();
    },
  };
}
