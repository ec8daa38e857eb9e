export { exportDefinitions, policyJson, userJson } from './export.js';
export { importDefinitions } from './import.js';
export { JsonObject } from './json-object.js';
export { loadDefinitions } from './load.js';
export {
  readBinding,
  readExchange,
  readGrants,
  readPermission,
  readPolicy,
  readQueue,
  readTopicPermission,
  readUser,
  readVhost,
  refuseLimits,
} from './read.js';
export { inSlices } from './slices.js';
