import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { City, CityTopology } from './cities.js';

const test = rabbitTest({ components: [CityTopology] });

test('a city comes back as a City', async ({ rabbit: { template } }) => {
  const city = Object.assign(new City(), { name: 'Turku', founded: new Date('1229-06-01') });
  await template.convertAndSend('cities', city);

  expect(await template.receiveAndConvert('cities', { type: City })).toStrictEqual(city);
  expect(await template.receiveAndConvert('cities')).toBeNull();
});
