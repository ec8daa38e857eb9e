// On a cluster, give the number of payments, and stop a node while they are sent:
// SPRING_RABBITMQ_ADDRESSES=localhost:5672,localhost:5673,localhost:5674 npm run sample -- cluster 600
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { RabbitApplication, RabbitTemplate } from 'springhare';
import { Ledger, Payment, PaymentTopology } from './payments.js';

const count = Number(process.argv[2] ?? 5);
const app = await RabbitApplication.run({ components: [PaymentTopology, Ledger], rabbitmq: { embedded: true } });
const ledger = app.get(Ledger);
ledger.on('booked', (id) => console.log(`Booked payment ${id}`));

for (let id = 1; id <= count; id++) {
  // Every fifth waits for a second in the broker, where a delay is replicated too.
  await app.get(RabbitTemplate).convertAndSend('', 'payments', new Payment(id), { delay: id % 5 === 0 ? 1000 : 0 });
  await sleep(100);
}
while (ledger.booked.size < count) await once(ledger, 'booked');
console.log(`All ${count} payments are booked`);

await app.close();
