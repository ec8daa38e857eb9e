import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { type ApplicationOptions, type Logger, RabbitApplication, type RabbitOptions } from 'springhare';
import { onTestFinished } from 'vitest';

export function folderWith(files: Record<string, string | Buffer>): string {
  const folder = mkdtempSync(join(tmpdir(), 'springhare-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Runs an application on an embedded broker until the test ends. */
export async function run(components: object[], rabbitmq: RabbitOptions = {}, others: ApplicationOptions = {}) {
  const app = await RabbitApplication.run({
    components,
    settings: { env: {}, directory: import.meta.dirname },
    shutdownHooks: false,
    rabbitmq: { embedded: true, logLevel: 'silent', ...rabbitmq },
    ...others,
  });
  onTestFinished(() => app.close());
  return app;
}

export function recordingLogger(lines: string[]): Logger {
  const at = (level: string) => (_, message: string) => void lines.push(`${level}: ${message}`);
  return { debug: () => {}, info: at('info'), warn: at('warn'), error: at('error') };
}
