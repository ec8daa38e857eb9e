import { ApplicationContext, type ContextOptions } from '#context';

export async function start(components: object[], options: ContextOptions = {}): Promise<ApplicationContext> {
  const context = new ApplicationContext({ components, ...options });
  context.verify();
  await context.start();
  return context;
}

export function settings(values: Record<string, string | string[]>): ContextOptions {
  return { properties: (key) => values[key] };
}
