import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, onTestFinished, test } from 'vitest';
import { run, tsc } from '../support/command.js';

const fence = /^(?: *<!-- from: (\S+) -->\n)? *```(\w*).*\n([\s\S]*?)^ *```$/gm;
const read = (path: string) => readFileSync(path, 'utf8');
const prose = (path: string) => read(path).replace(fence, '');

const pages = globSync(['*.md', 'docs/**/*.md', 'samples/**/*.md'], { ignore: '**/node_modules' });
const blocks = pages.flatMap((page) =>
  [...read(page).matchAll(fence)].map(({ 1: from, 2: language, 3: code, index, input }) => {
    return { page, line: input.slice(0, index).split('\n').length, from, language, code };
  }),
);

test('an excerpt is word for word what its file says', () => {
  const unindented = (text: string) => text.replace(/^ +/gm, '');
  const stale = blocks.filter(
    ({ from, code }) => from && !(existsSync(from) && unindented(read(from)).includes(unindented(code))),
  );
  expect(stale.map(({ page, line, from }) => `${page}:${line} differs from ${from}`)).toEqual([]);
});

test('every other TypeScript block is a module that type-checks', async () => {
  const modules = blocks.filter(({ from, language }) => !from && ['ts', 'typescript'].includes(language));
  expect(modules).not.toEqual([]);
  // Inside the checkout, 'springhare' resolves to the package itself.
  mkdirSync('.build', { recursive: true });
  const folder = mkdtempSync('.build/docs-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [index, { code, line }] of modules.entries())
    writeFileSync(join(folder, `block${index}.ts`), '\n'.repeat(line) + code);
  const config = { extends: '../../tsconfig.json', include: ['*.ts'], compilerOptions: { moduleDetection: 'force' } };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));

  const { ok, output } = await run([tsc, '--pretty', 'false'], folder);
  expect(output.replace(/block(\d+)\.ts/g, (_, index) => modules[index].page)).toBe('');
  expect(ok).toBe(true);
});

function anchors(page: string): string[] {
  const headings = [...prose(page).matchAll(/^#+ (.+)$/gm)].map((match) => match[1].toLowerCase());
  return headings.map((heading) => heading.replace(/[^\p{L}\p{N} _-]/gu, '').replaceAll(' ', '-'));
}

test('relative links lead to a file, and to a heading in it', () => {
  const broken = pages.flatMap((page) =>
    [
      ...prose(page)
        .replace(/`.*?`/g, '')
        .matchAll(/(?:\]\(|(?:src|href)="|^\[.+\]: )([^\s)"]+)/gm),
    ]
      .map((match) => match[1])
      .filter((link) => {
        if (/^\w+:/.test(link)) return false;
        const [path, anchor] = link.split('#');
        const target = path ? join(dirname(page), decodeURI(path)) : page;
        return !existsSync(target) || (anchor && target.endsWith('.md') && !anchors(target).includes(anchor));
      })
      .map((link) => `${page} links to ${link}`),
  );
  expect(broken).toEqual([]);
});
