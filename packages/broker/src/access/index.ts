export { Access, mayConnectFrom } from './access.js';
export { InvalidSettingError } from './errors.js';
export type { PermissionSettings, TopicPermissionSettings } from './permission.js';
export type { Policy, PolicySettings } from './policy.js';
export { missingFeatureOf, refuseKeys } from './policy-definition.js';
export type { User, UserSettings } from './user.js';
