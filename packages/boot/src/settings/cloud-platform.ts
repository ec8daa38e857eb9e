import { type Layer, squash } from './layer.js';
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

/** False for a document that is meant for another platform than the one that `properties` show. */
export function fitsPlatform(document: Layer, properties: Properties): boolean {
  const wanted = String(document.find('spring.config.activate.on-cloud-platform')?.value ?? '');
  if (wanted === '') return true;
  const [chosen] = properties.list('spring.main.cloud-platform');
  const detected = Object.keys(VARIABLES).find((name) => VARIABLES[name]?.some((each) => properties.lookup(each)));
  return squash(wanted) === squash(chosen ?? detected ?? 'none');
}
