import { type ApplicationOptions, RabbitApplication, type RabbitOptions } from 'springhare';
import { onTestFinished } from 'vitest';
import { useTarget } from '../../support/target.js';

/** Gives a test file the function that runs an application on its broker, until the test ends. */
export function useApplications(brokerOptions = {}) {
  const target = useTarget(brokerOptions);
  const run = async (components: object[], rabbitmq: RabbitOptions = {}, others: ApplicationOptions = {}) => {
    const app = await RabbitApplication.run({
      components,
      settings: false,
      shutdownHooks: false,
      rabbitmq: { url: target.url, logLevel: 'silent', listener: { retry: { initialInterval: 1 } }, ...rabbitmq },
      ...others,
    });
    onTestFinished(() => app.close());
    return app;
  };
  return { run, target };
}
