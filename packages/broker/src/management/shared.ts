// What `springhare console` shares with the bundled broker's own console.
export { bindPort } from '../bind-port.js';
export { unknownKeysIn } from '../definitions/unknown-keys.js';
export { type JsonTable, toTable } from '../model/fields.js';
export { resolveSettings } from '../model/queue/settings.js';
export { guardedServer } from './guarded-server.js';
export { answer, type Env } from './http/api.js';
export { type Body, readBytes, readJson } from './http/body.js';
export { ApiError, badRequest, found, notAuthorised, notFound, toApiError } from './http/errors.js';
export { countIn, type Query } from './http/listing.js';
export { routerOf } from './http/router.js';
export { authorizationOf, basicCredentials, type Login, notLoggedIn, Tokens } from './http/tokens.js';
export { failureQueuesOf } from './inspect/failure-queues.js';
export { graphOf } from './inspect/graph.js';
export { type MirroredExchange, traceInMirror } from './inspect/mirror.js';
export { groupedBy, type OutlineBinding, type OutlineConsumer, type OutlineQueue } from './inspect/outline.js';
export * from './inspect/parked-api.js';
