import { RabbitApplication } from 'springhare';
import { Checkout } from './checkout.js';
import { components } from './components.js';

// The embedded broker runs only if RABBITMQ_URL is not set, and never under NODE_ENV=production.
const app = await RabbitApplication.run({ components, rabbitmq: { embedded: true } });
console.log('The service is running.');

// No other service sends to an embedded broker, so this shows the listener at work.
if (app.broker) await app.get(Checkout).place({ id: 1, cents: 1999 });
