import { Queue, RabbitApplication, RabbitTemplate } from 'springhare';
import { Topics } from './topics.js';

const app = await RabbitApplication.run({ components: [Topics], rabbitmq: { embedded: true } });
const rabbit = app.get(RabbitTemplate);

for (const key of ['topic', 'topic.news.today']) {
  await rabbit.convertAndSend('topics', key, 'hello');
  console.log(`Sent with key ${key}`);
  for (const { name } of app.getAll(Queue)) {
    console.log(`  ${name} got ${(await rabbit.receiveAndConvert(name)) ?? 'nothing'}`);
  }
}

// A message that reaches no queue is an error for its sender.
await rabbit.convertAndSend('topics', 'other', 'hello').catch((error: Error) => console.log(error.message));

await app.close();
