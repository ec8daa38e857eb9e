import { type Layer, siteOf, squash, type Warn } from './layer.js';
import type { Properties } from './properties.js';

/** Spring Boot's platforms, by the variables that give them away. */
const VARIABLES: Readonly<Record<string, readonly string[]>> = {
  cloudfoundry: ['VCAP_APPLICATION', 'VCAP_SERVICES'],
  heroku: ['DYNO'],
  sap: ['HC_LANDSCAPE'],
  nomad: ['NOMAD_ALLOC_ID'],
  kubernetes: ['KUBERNETES_SERVICE_HOST'],
  azureappservice: ['WEBSITE_INSTANCE_ID'],
  awsecs: ['ECS_CONTAINER_METADATA_URI_V4'],
};

const PLATFORMS = [...Object.keys(VARIABLES), 'none'];

export const ON_PLATFORM = 'spring.config.activate.on-cloud-platform';
const CHOSEN = 'spring.main.cloud-platform';

/** False for a document that is meant for another platform than the one that `properties` show. */
export function fitsPlatform(document: Layer, properties: Properties, warn: Warn): boolean {
  const platformIn = (layer: Layer | undefined, key: string, otherwise: string): string | undefined => {
    const property = layer?.find(key);
    if (!layer || !property) return undefined;
    const name = squash(String(properties.valueOf(property, layer)));
    if (name && !PLATFORMS.includes(name))
      warn(`${siteOf(property)} names no known platform, such as kubernetes or cloud-foundry, so ${otherwise}.`);
    return name;
  };
  const wanted = platformIn(document, ON_PLATFORM, 'its document does not count');
  if (!wanted) return true;
  const chosen = platformIn(
    properties.layers.find((layer) => layer.find(CHOSEN)),
    CHOSEN,
    'it has no effect',
  );
  const detected = PLATFORMS.find((name) => VARIABLES[name]?.some((each) => properties.lookup(each)));
  return wanted === (PLATFORMS.find((name) => name === chosen) ?? detected ?? 'none');
}
