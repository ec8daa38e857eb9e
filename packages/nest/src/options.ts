import { APPLICATION_OPTIONS, type ApplicationOptions, InvalidSettingError } from '#boot';
import { refuseUnknownKeys } from '#client';

/** What Nest does in their place. */
const NESTS_OWN = {
  components: 'List the classes as providers of your modules',
  scan: 'List the classes as providers of your modules',
  instances: 'Give the objects to Nest with useValue',
  container: 'Nest is the container',
  shutdownHooks: 'Call enableShutdownHooks() on the Nest application',
};

/** The options of `RabbitApplication.run`, but for those that Nest takes care of. */
export type SpringhareOptions = Omit<ApplicationOptions, keyof typeof NESTS_OWN>;

export function checkOptions(options: unknown): SpringhareOptions {
  if (typeof options !== 'object' || options === null)
    throw new InvalidSettingError("SpringhareModule takes options, as in { rabbitmq: { url: 'amqp://localhost' } }.");
  for (const [name, cure] of Object.entries(NESTS_OWN))
    if (name in options) throw new InvalidSettingError(`${name} is not an option of SpringhareModule. ${cure}.`);
  refuseUnknownKeys(
    options,
    APPLICATION_OPTIONS.filter((name) => !(name in NESTS_OWN)),
    'SpringhareModule: ',
  );
  return options;
}
