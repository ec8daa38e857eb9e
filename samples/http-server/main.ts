import { RabbitApplication } from 'springhare';
import { OrderApi, Warehouse } from './orders.js';

const app = await RabbitApplication.run({
  components: [OrderApi, Warehouse],
  rabbitmq: { embedded: true },
  shutdownHooks: false,
});
const port = Number(process.env.PORT ?? 3000);
const { server } = app.get(OrderApi);
server.listen(port, '127.0.0.1', () => console.log(`Try: curl -X PUT http://127.0.0.1:${port}/orders/7`));

// Requests in progress may still send, so the server closes first.
for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => server.close(() => void app.close()));
