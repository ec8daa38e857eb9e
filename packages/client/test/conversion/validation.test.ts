import 'reflect-metadata';
import { Type } from 'class-transformer';
import { IsEmail, Min, ValidateNested } from 'class-validator';
import * as v from 'valibot';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { createValidator } from '../../src/conversion/index.js';
import { ValidationError } from '../../src/errors.js';
import { json, setUp } from './support.js';

class Line {
  @Min(1) quantity = 1;
}

class Order {
  @IsEmail() email = 'a@example.com';
  @ValidateNested() @Type(() => Line) lines: Line[] = [];
}

async function check(type, schema, body) {
  const validate = await createValidator(type, schema);
  return validate!(setUp().read(json(body), type));
}

describe('validation', () => {
  it('has nothing to check without rules or a schema', async () => {
    for (const type of [undefined, Object, String, class Free {}]) expect(await createValidator(type)).toBeUndefined();
  });

  it("applies a class's rules, inherited ones too, and names each field", async () => {
    class Rush extends Order {}
    expect(await check(Rush, undefined, {})).toStrictEqual(new Rush());
    const failure = check(Rush, undefined, { email: 'no', lines: [{}, { quantity: 0 }] });
    await expect(failure).rejects.toThrow(ValidationError);
    await expect(failure).rejects.toThrow(/payload.email: .*; payload.lines\[1\].quantity: /);
  });

  it('applies the rules of a subclass that a header chose', async () => {
    class Event {}
    class Signup extends Event {
      @IsEmail() email = 'no';
    }
    const validate = (await createValidator(Event))!;
    await expect(validate(new Event())).resolves.toBeInstanceOf(Event);
    await expect(validate(new Signup())).rejects.toThrow(/payload.email/);
  });

  it('checks each item of a list, and shows the first ten problems', async () => {
    await expect(check([Line], undefined, [{}, null])).rejects.toThrow(/payload\[1\]: must be an object/);
    await expect(check([Line], undefined, Array(25).fill({ quantity: 0 }))).rejects.toThrow(/and 15 more$/);
  });

  it.each([
    ['zod', z.object({ ids: z.array(z.string().transform(Number)) })],
    ['valibot', v.object({ ids: v.array(v.pipe(v.string(), v.transform(Number))) })],
    ['async zod', z.object({ ids: z.array(z.string().transform(async (id) => Number(id))) })],
  ])('gives the output of a schema from %s, or names the field', async (_name, schema) => {
    expect(await check(undefined, schema, { ids: ['7'] })).toEqual({ ids: [7] });
    await expect(check(undefined, schema, { ids: ['7', 8] })).rejects.toThrow(/payload.ids\[1\]: /);
  });

  it('applies both the rules and the schema', async () => {
    const schema = z.object({ quantity: z.number().max(9) });
    for (const quantity of [0, 10]) await expect(check(Line, schema, { quantity })).rejects.toThrow(ValidationError);
  });

  it('refuses at start-up what is not a schema', async () => {
    await expect(createValidator(undefined, {} as never)).rejects.toThrow(/not a Standard Schema/);
  });
});
