import { RabbitApplication, RabbitTemplate } from 'springhare';
import { requestFromJava } from './java-side.js';
import { Shipping, ShippingTopology } from './shipping.js';

const app = await RabbitApplication.run({ components: [ShippingTopology, Shipping], rabbitmq: { embedded: true } });

// The rest plays the Java service, with raw messages.
const rabbit = app.get(RabbitTemplate);
const request = requestFromJava(7);
await rabbit.send('', 'shipping.requests', request);
console.log(`Java sends ${request.properties.getHeader('__TypeId__')} ${request.body}`);

const shipment = await rabbit.receive('shipping.shipments', { timeout: 30_000 });
console.log(`Java reads ${shipment?.properties.getHeader('__TypeId__')} ${shipment?.body}`);

await app.close();
