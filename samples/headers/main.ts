import { Queue, RabbitApplication, RabbitTemplate } from 'springhare';
import { Documents } from './documents.js';

const app = await RabbitApplication.run({ components: [Documents], rabbitmq: { embedded: true } });
const rabbit = app.get(RabbitTemplate);

for (const kind of ['invoice', 'report']) {
  await rabbit.convertAndSend('documents', '', `${kind}.pdf`, { headers: { kind, format: 'pdf' } });
  console.log(`Sent with the headers kind=${kind} and format=pdf`);
  for (const { name } of app.getAll(Queue)) {
    console.log(`  ${name} got ${(await rabbit.receiveAndConvert(name)) ?? 'nothing'}`);
  }
}

await app.close();
