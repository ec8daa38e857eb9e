import { NO_ADMINISTRATOR_LEFT } from '#conventions';
import type { AccessChange, AccessRules, Permission, PolicyTarget } from '../model/access-rules.js';
import { InvalidSettingError } from './errors.js';
import { PasswordHash } from './password.js';
import {
  type PermissionSettings,
  TopicPermission,
  type TopicPermissionSettings,
  VhostPermission,
} from './permission.js';
import { Policy, type PolicySettings } from './policy.js';
import { type RecordStore, SavedMap } from './saved-map.js';
import { User, type UserSettings } from './user.js';

const NO_PASSWORD = PasswordHash.parse('');
const LOOPBACK = /^(?:::1|(?:::ffff:)?127\.\d+\.\d+\.\d+)$/;

/** Everybody knows the password of `guest`, so that user is let in from this machine only. */
export function mayConnectFrom(user: string, remoteAddress: string): boolean {
  return user !== 'guest' || LOOPBACK.test(remoteAddress);
}

/** The broker's users, permissions and policies. Whoever adds one checks that its user and its vhost exist. */
export class Access implements AccessRules {
  /** By name. Deleting a user deletes the user's permissions. */
  readonly users: SavedMap<UserSettings, User>;
  /** By user and vhost. */
  readonly permissions: SavedMap<PermissionSettings, VhostPermission>;
  /** By user, vhost and exchange. */
  readonly topicPermissions: SavedMap<TopicPermissionSettings, TopicPermission>;
  /** By vhost and name. */
  readonly policies: SavedMap<PolicySettings, Policy>;
  /** Whether this start created `guest`, having found no earlier run's data. */
  readonly isNew: boolean;
  private readonly listeners: ((change: AccessChange) => void)[] = [];
  private readonly policiesByVhost = new Map<string, Policy[]>();

  constructor(store?: { readonly records: RecordStore }) {
    const records = store?.records;
    const permissionsChanged = (): void => this.announce({ kind: 'permissions' });
    this.users = new SavedMap(
      records,
      'user',
      User,
      ({ name }) => [name],
      ({ name }) => this.userChanged(name),
    );
    this.permissions = new SavedMap(
      records,
      'permission',
      VhostPermission,
      ({ user, vhost }) => [user, vhost],
      permissionsChanged,
    );
    this.topicPermissions = new SavedMap(
      records,
      'topic-permission',
      TopicPermission,
      ({ user, vhost, exchange }) => [user, vhost, exchange],
      permissionsChanged,
    );
    this.policies = new SavedMap(
      records,
      'policy',
      Policy,
      ({ vhost, name }) => [vhost, name],
      ({ vhost }) => this.policiesChanged(vhost),
    );
    this.isNew = records?.isNew ?? true;
    if (this.isNew) {
      this.users.put({ name: 'guest', password: 'guest', tags: ['administrator'] });
      this.permissions.put({ user: 'guest', vhost: '/', configure: '.*', write: '.*', read: '.*' });
    }
  }

  authenticate(user: string, password: string, remoteAddress: string): boolean {
    // An unknown name costs a hash too, so that the time taken does not tell which users exist.
    return (this.users.get(user)?.password ?? NO_PASSWORD).matches(password) && mayConnectFrom(user, remoteAddress);
  }

  hasTag(user: string, tag: string): boolean {
    return this.users.get(user)?.settings.tags.includes(tag) ?? false;
  }

  /** Throws an `InvalidSettingError` if these changes would lock everybody out of the broker's administration. */
  requireAdministratorAfter(put: readonly UserSettings[], deleted: readonly string[] = []): void {
    const users = new Map(
      [...this.users.list().map(({ settings }) => settings), ...put].map((user) => [user.name, user]),
    );
    for (const name of deleted) users.delete(name);
    const administers = ({ tags, password, passwordHash }: UserSettings): boolean =>
      tags.includes('administrator') && Boolean(password || passwordHash);
    if (![...users.values()].some(administers)) throw new InvalidSettingError(NO_ADMINISTRATOR_LEFT);
  }

  mayEnter(user: string, vhost: string): boolean {
    return this.permissions.get(user, vhost) !== undefined;
  }

  may(user: string, vhost: string, permission: Permission, resource: string): boolean {
    return this.permissions.get(user, vhost)?.patterns[permission].matches(resource) ?? false;
  }

  topicRule(
    user: string,
    vhost: string,
    permission: 'write' | 'read',
    exchange: string,
  ): ((routingKey: string) => boolean) | undefined {
    const pattern = this.topicPermissions.get(user, vhost, exchange)?.patterns[permission];
    return pattern && ((routingKey) => pattern.matches(routingKey));
  }

  policyFor(vhost: string, target: PolicyTarget, name: string): Policy | undefined {
    let best: Policy | undefined;
    for (const policy of this.policiesIn(vhost)) {
      if ((best === undefined || policy.outranks(best)) && policy.appliesTo(target, name)) best = policy;
    }
    return best;
  }

  policiesIn(vhost: string): readonly Policy[] {
    let policies = this.policiesByVhost.get(vhost);
    if (policies === undefined) {
      policies = this.policies.list().filter(({ settings }) => settings.vhost === vhost);
      this.policiesByVhost.set(vhost, policies);
    }
    return policies;
  }

  /** Puts a policy and tells no listener. The caller applies it to the queues and exchanges that exist. */
  stagePolicy(settings: PolicySettings): void {
    this.policies.put(settings, ({ vhost }) => this.policiesByVhost.delete(vhost));
  }

  forgetVhost(vhost: string): void {
    for (const map of [this.permissions, this.topicPermissions, this.policies]) {
      map.deleteWhere((settings) => settings.vhost === vhost);
    }
    this.policiesByVhost.delete(vhost);
  }

  onChange(listener: (change: AccessChange) => void): void {
    this.listeners.push(listener);
  }

  private userChanged(name: string): void {
    if (this.users.get(name) === undefined) {
      for (const map of [this.permissions, this.topicPermissions]) map.deleteWhere(({ user }) => user === name);
      this.announce({ kind: 'user-deleted', user: name });
    } else this.announce({ kind: 'permissions' });
  }

  private policiesChanged(vhost: string): void {
    this.policiesByVhost.delete(vhost);
    this.announce({ kind: 'policies', vhost });
  }

  private announce(change: AccessChange): void {
    for (const listener of this.listeners) listener(change);
  }
}
