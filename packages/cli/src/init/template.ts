import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { packageFolder } from './own-package.js';

export interface Project {
  /** A folder of `templates`. */
  readonly template: 'service' | 'nest';
  readonly name: string;
  /** Where npm gets Springhare. */
  readonly springhare: string;
}

/** A new project's files, by path. */
export function filesOf(project: Project): Map<string, string> {
  const cwd = join(packageFolder, 'templates', project.template);
  return new Map(
    globSync('**', { cwd }).map((path) => [
      // npm leaves a .gitignore out of a package.
      path === 'gitignore' ? '.gitignore' : path,
      filledIn(path, readFileSync(join(cwd, path), 'utf8'), project),
    ]),
  );
}

function filledIn(path: string, text: string, { name, springhare }: Project): string {
  if (path === 'README.md') return `# ${name}\n\n${text}`;
  if (path !== 'package.json') return text;
  const manifest: { dependencies: Record<string, string> } = JSON.parse(text);
  const sorted = Object.entries({ ...manifest.dependencies, springhare }).sort(([a], [b]) => (a < b ? -1 : 1));
  return `${JSON.stringify({ name, ...manifest, dependencies: Object.fromEntries(sorted) }, undefined, 2)}\n`;
}
