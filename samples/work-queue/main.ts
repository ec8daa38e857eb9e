import { once } from 'node:events';
import { RabbitApplication, RabbitTemplate } from 'springhare';
import { Workbench, Workers } from './workers.js';

const app = await RabbitApplication.run({ components: [Workbench, Workers], rabbitmq: { embedded: true } });

// While one worker is busy with the long job, the other takes all the short ones.
const jobs = [500, 50, 50, 50, 50].map((milliseconds, index) => ({ id: index + 1, milliseconds }));
const finished = jobs.map(({ id }) => once(app.get(Workers), `finished ${id}`));
for (const job of jobs) await app.get(RabbitTemplate).convertAndSend('jobs', job);

await Promise.all(finished);
await app.close();
