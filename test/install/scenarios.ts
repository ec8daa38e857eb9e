import { writeFileSync } from 'node:fs';

export const FIXTURE = 'test/install/fixtures/toolchains';

/** Each group's file in the fixture's `src`, and the name under which that exports it. */
const GROUPS = {
  core: ['core', 'scenarios'],
  inferred: ['inferred', 'scenarios'],
  validation: ['validation', 'scenarios'],
  durable: ['durable', 'scenarios'],
  container: ['container', 'scenarios'],
  pglite: ['database', 'onPglite'],
  postgres: ['database', 'onPostgres'],
};

export type Group = keyof typeof GROUPS;

/** What a program prints after its last scenario. One that runs out of work before then also exits with 0. */
export const PASSED = 'All scenarios have passed';

const RUNNERS = {
  program: `void (async () => { for (const [, play] of all) await play(); console.log('${PASSED}'); })();`,
  jest: 'for (const [name, play] of all) test(name, play, 120_000);',
  vitest: "import { test } from 'vitest';\nfor (const [name, play] of all) test(name, play, 120_000);",
  'node:test': "import { test } from 'node:test';\nfor (const [name, play] of all) test(name, play);",
};

/** Writes a file, beside the scenarios, that plays some of them. Toolchains differ in the `extension` of an import. */
export function writeEntry(file: string, runner: keyof typeof RUNNERS, groups: Group[], extension = '.js'): void {
  const imports = groups.map((group) => {
    const [module, name] = GROUPS[group];
    return `import { ${name} as ${group} } from './${module}${extension}';`;
  });
  const all = `const all = Object.entries({ ${groups.map((group) => `...${group}`).join(', ')} });`;
  writeFileSync(file, [...imports, all, RUNNERS[runner]].join('\n'));
}
