import { setTimeout as sleep } from 'node:timers/promises';
import { RabbitApplication, RabbitTemplate } from 'springhare';
import { ChargeRequested, chargesFor, components, PaymentProvider } from './payments.js';

// The log would repeat what this program prints.
const app = await RabbitApplication.run({ components, rabbitmq: { embedded: true, logLevel: 'silent' } });
const provider = app.get(PaymentProvider);
app.events.on('breaker', ({ state }) => {
  console.log(`The breaker is ${state}`);
  // The provider is mended while the listener waits for its first probe.
  provider.isUp = true;
});

provider.isUp = false;
const charges = chargesFor(300, 20);
await Promise.all(charges.map((charge) => app.get(RabbitTemplate).publish(ChargeRequested, charge)));
while (provider.charged.length < charges.length) await sleep(50);
console.log(
  `All ${charges.length} charges went through. The provider got ${provider.refusals} calls while it was down.`,
);

await app.close();
