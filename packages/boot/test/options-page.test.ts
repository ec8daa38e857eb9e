import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { LISTENER_SCHEMA, type OptionSpec } from '#client';
import { APPLICATION_OPTIONS } from '../src/options.js';
import { keyOf, OPTIONS, optionsOf } from '../src/settings/catalogue.js';
import { SPRING_KEYS } from '../src/settings/spring-keys.js';

const PAGE = 'docs/reference/options.md';
const code = (text: unknown) => `\`${text}\``;

function shown({ defaultValue, kind }: OptionSpec): string {
  if (defaultValue === undefined) return '';
  if (kind.expected.startsWith('a size')) return `${Number(defaultValue) / 2 ** 20} MiB`;
  if (kind.expected.startsWith('a duration')) return `${defaultValue} ms`;
  return code(typeof defaultValue === 'string' ? `'${defaultValue}'` : defaultValue);
}

function row(option: string, spec: OptionSpec, keys: string): string {
  const choices = spec.kind.expected.startsWith('one of') ? `; ${spec.kind.expected}` : '';
  return `| ${code(option)} | ${shown(spec)} | ${keys} | ${spec.description}${choices} |`;
}

function table(): string {
  const rows = [...OPTIONS].map(([option, spec]) => {
    const spring = SPRING_KEYS.filter((each) => each.option === option).map(({ key }) =>
      key.replace('*', key.includes('per-queue') ? 'direct' : 'simple'),
    );
    return row(
      option,
      spec,
      spec.kind.codeOnly ? 'code only' : [...new Set([...spring, keyOf(option)])].map(code).join(', '),
    );
  });
  const own = [...optionsOf(LISTENER_SCHEMA)].filter(([option]) => !OPTIONS.has(`listener.${option}`));
  const head = '| Option | Default | Keys under `spring.rabbitmq` | Meaning |\n|---|---|---|---|';
  return [head, ...rows, ...own.map(([option, spec]) => row(option, spec, '`@RabbitListener` only'))].join('\n');
}

it('lists every option as the schema has it (to rewrite the table, run this with --update)', async () => {
  const page = readFileSync(PAGE, 'utf8');
  for (const option of APPLICATION_OPTIONS) expect(page).toContain(`| ${code(option)} |`);
  await expect(page.replace(/\| Option \| Default \| Keys.*(\n\|.*)*/, table)).toMatchFileSnapshot(`../../../${PAGE}`);
});
