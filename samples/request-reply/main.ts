import { RabbitApplication, RabbitTemplate, RemoteError } from 'springhare';
import { Inquiry, Pricing, Quote } from './pricing.js';

const app = await RabbitApplication.run({ components: [Pricing], rabbitmq: { embedded: true } });
const rabbit = app.get(RabbitTemplate);

for (const inquiry of [new Inquiry('carrot', 12), new Inquiry('caviar', 1)]) {
  console.log(`What is the price of ${inquiry.quantity} × ${inquiry.product}?`);
  try {
    const quote = await rabbit.convertSendAndReceive('', 'pricing', inquiry, { type: Quote });
    console.log(`  ${quote.format()}`);
  } catch (error) {
    if (!(error instanceof RemoteError)) throw error;
    console.log(`  The service failed: ${error.message}`);
  }
}

await app.close();
