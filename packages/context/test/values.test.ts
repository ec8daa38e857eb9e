import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Component, resolvePlaceholders, Value } from '#context';
import { settings, start } from './support.js';

const lookup = (key: string) => ({ a: 'A', empty: '', which: 'a', list: ['x,y', 'z'] })[key];

it.each([
  ['${a}', 'A'],
  ['<${a}.${a}>', '<A.A>'],
  ['${empty:default}', ''],
  ['${none:}', ''],
  ['${none:amqp://host:5672}', 'amqp://host:5672'],
  ['${none:${other:${a}}}', 'A'],
  ['${a:${none}}', 'A'],
  ['${${which}}', 'A'],
  ['${none:{"k":1}}', '{"k":1}'],
  ['\\${a} $a {a}', '${a} $a {a}'],
  ['${list}', ['x,y', 'z']],
])('resolves %s', (text, expected) => {
  expect(resolvePlaceholders(text, lookup, 'Here')).toEqual(expected);
});

it('gives back any text once its placeholders are escaped', () => {
  const texts = fc.string({ unit: fc.constantFrom('$', '{', '}', ':', 'a', '${') });
  const property = fc.property(texts, (text) => {
    expect(resolvePlaceholders(text.replaceAll('${', '\\${'), lookup, 'Here')).toBe(text);
  });
  fc.assert(property, { seed: 1 });
});

it('refuses an unset key, an open brace and endless nesting', () => {
  expect(() => resolvePlaceholders('${none}', lookup, 'Here')).toThrow(/Here needs the setting 'none'/);
  expect(() => resolvePlaceholders('${a', lookup, 'Here')).toThrow(/no closing/);
  expect(() => resolvePlaceholders('${x:'.repeat(5000) + '}'.repeat(5000), lookup, 'Here')).toThrow(/deep/);
});

it('converts a setting to the declared type', async () => {
  @Component()
  class Limits {
    @Value('${pin}') pin!: string;
    @Value('${on:TRUE}') on!: boolean;
    @Value('${size:7}') size = 0;
    @Value('${hosts:a, b}') hosts!: string[];
    @Value('${ports}', [Number]) ports!: number[];
    constructor(@Value('${max}') readonly max: number) {}
  }
  const context = await start([Limits], settings({ pin: '0123', max: ' 12 ', ports: ['1', '2'] }));
  expect({ ...context.get(Limits) }).toEqual({
    pin: '0123',
    on: true,
    size: 7,
    hosts: ['a', 'b'],
    ports: [1, 2],
    max: 12,
  });
});

it('refuses a value of the wrong type without showing it, and does not guess a type', async () => {
  @Component()
  class Wrong {
    @Value('${max}') max!: number;
  }
  @Component()
  class Vague {
    @Value('${max}') max: unknown;
  }
  await expect(start([Wrong], settings({ max: 'secret' }))).rejects.toThrow(
    /^Wrong.max wants a number, and \$\{max\} does not give one.$/,
  );
  await expect(start([Vague], settings({ max: '5' }))).rejects.toThrow("@Value('${max}', Number)");
  expect((await start([Vague], settings({ max: 'text' }))).get(Vague).max).toBe('text');
});

it('takes a number or a flag in quotes, and refuses a number that would lose digits', async () => {
  class Quoted {
    @Value('${max}') max!: number;
    @Value('${on}') on!: boolean;
    @Value('${max}') text!: string;
  }
  const context = await start([Quoted], settings({ max: '"12"', on: "'yes'" }));
  expect({ ...context.get(Quoted) }).toEqual({ max: 12, on: true, text: '"12"' });
  await expect(start([Quoted], settings({ max: '9007199254740993', on: 'no' }))).rejects.toThrow(
    'Quoted.max wants a number, which cannot hold every digit',
  );
});

it("takes Spring's #{null} for no value, and refuses other expressions", async () => {
  class Optional {
    @Value('${region:#{null}}') region?: string;
    @Value('${limit:#{null}}') limit: number = 5;
  }
  class Computed {
    @Value('#{2 * 60}') timeout!: string;
  }
  expect({ ...(await start([Optional])).get(Optional) }).toEqual({ limit: 5 });
  await expect(start([Computed])).rejects.toThrow('Computed.timeout has an expression');
});
