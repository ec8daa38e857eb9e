import type { JsonTable } from './fields.js';

export type Permission = 'configure' | 'write' | 'read';

export type PolicyTarget = 'exchange' | 'classic' | 'quorum';

export interface EffectivePolicy {
  readonly name: string;
  /** Keyed as RabbitMQ keys it: `message-ttl`, `dead-letter-exchange`, `alternate-exchange`. */
  readonly definition: Readonly<JsonTable>;
}

export type AccessChange =
  | { readonly kind: 'permissions' }
  | { readonly kind: 'user-deleted'; readonly user: string }
  | { readonly kind: 'policies'; readonly vhost: string };

/** What the model asks about users, permissions and policies. It remembers answers until the next change. */
export interface AccessRules {
  /** Whether the password is right, and the user may connect from that address. */
  authenticate(user: string, password: string, remoteAddress: string): boolean;
  hasTag(user: string, tag: string): boolean;
  mayEnter(user: string, vhost: string): boolean;
  /** The default exchange is asked about as `amq.default`. */
  may(user: string, vhost: string, permission: Permission, resource: string): boolean;
  /** The test that a topic exchange's routing keys must pass, or `undefined` when the user may use them all. */
  topicRule(
    user: string,
    vhost: string,
    permission: 'write' | 'read',
    exchange: string,
  ): ((routingKey: string) => boolean) | undefined;
  policyFor(vhost: string, target: PolicyTarget, name: string): EffectivePolicy | undefined;
  /** The vhost was deleted: drop its permissions and policies. */
  forgetVhost(vhost: string): void;
  onChange(listener: (change: AccessChange) => void): void;
}
