import { RabbitApplication, RabbitTemplate } from 'springhare';
import { City, CityTopology } from './cities.js';

const app = await RabbitApplication.run({ components: [CityTopology], rabbitmq: { embedded: true } });
const rabbit = app.get(RabbitTemplate);

const city = Object.assign(new City(), { name: 'Helsinki', founded: new Date('1550-06-12') });
await rabbit.convertAndSend('cities', city);
console.log(`Sent ${city.name}`);

// What comes back is a City again, with its methods and its Date.
const received = await rabbit.receiveAndConvert('cities', { type: City });
console.log(`Received ${received?.describe()}`);

await app.close();
