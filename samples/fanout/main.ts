import { once } from 'node:events';
import { RabbitApplication, RabbitTemplate } from 'springhare';
import { Newsroom, NewsTopology } from './news.js';

const app = await RabbitApplication.run({ components: [NewsTopology, Newsroom], rabbitmq: { embedded: true } });
const spread = once(app.get(Newsroom), 'spread');

// A fanout exchange ignores the routing key, and gives every queue a copy.
await app.get(RabbitTemplate).convertAndSend('news', '', 'Hare beats tortoise');

await spread;
await app.close();
