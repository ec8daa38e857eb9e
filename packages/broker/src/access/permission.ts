import { quotePattern } from '#conventions';
import type { Permission } from '../model/access-rules.js';
import { Pattern } from './pattern.js';

/** RabbitMQ reads an empty pattern as one that matches no name, not as one that matches every name. */
function compile(source: string): Pattern {
  return new Pattern(source === '' ? '^$' : source);
}

export interface PermissionSettings extends Readonly<Record<Permission, string>> {
  readonly user: string;
  readonly vhost: string;
}

/** What one user may do with the exchanges and queues of one vhost. */
export class VhostPermission {
  readonly settings: PermissionSettings;
  readonly patterns: Readonly<Record<Permission, Pattern>>;

  constructor({ user, vhost, configure, write, read }: PermissionSettings) {
    this.settings = { user, vhost, configure, write, read };
    this.patterns = { configure: compile(configure), write: compile(write), read: compile(read) };
  }
}

export interface TopicPermissionSettings extends Omit<PermissionSettings, 'configure'> {
  readonly exchange: string;
}

/** The routing keys that one user may publish (write) or bind (read) on one topic exchange. */
export class TopicPermission {
  readonly settings: TopicPermissionSettings;
  readonly patterns: Readonly<Record<'write' | 'read', Pattern>>;

  constructor({ user, vhost, exchange, write, read }: TopicPermissionSettings) {
    const expand = (source: string): string =>
      source.replace(/\{(username|vhost)\}/g, (_, name) => quotePattern(name === 'vhost' ? vhost : user));
    this.settings = { user, vhost, exchange, write, read };
    this.patterns = { write: compile(expand(write)), read: compile(expand(read)) };
  }
}
