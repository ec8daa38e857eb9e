export { exportDefinitions, policyJson, userJson } from './export.js';
export { type DefinitionsContext, importDefinitions } from './import.js';
export { JsonObject } from './json-object.js';
export { loadDefinitions, parseDefinitions } from './load.js';
export {
  readBinding,
  readExchange,
  readPermission,
  readPolicy,
  readQueue,
  readTopicPermission,
  readUser,
  readVhost,
} from './read.js';
