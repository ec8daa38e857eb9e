import type { Publication } from '../connection/wire.js';

const MAX_REMEMBERED = 10_000;
/** Every RabbitMQ takes this much, unless its operator lowered the limit. */
const SAFE_BODY_BYTES = 1024 * 1024;

/**
 * What the broker has accepted so far. It refuses a missing exchange, a missing permission, a foreign user id or an
 * oversized body by closing the channel, which leaves every unconfirmed message in doubt. So a message that is the
 * first of its kind travels alone.
 */
export class AcceptedSends {
  private readonly exchanges = new Set<string>();
  private userId: string | undefined;
  private bodyBytes = SAFE_BODY_BYTES;

  covers({ exchange, message: { body, properties } }: Publication): boolean {
    if (properties.userId !== undefined && properties.userId !== this.userId) return false;
    return body.length <= this.bodyBytes && this.exchanges.has(exchange);
  }

  add({ exchange, message: { body, properties } }: Publication): void {
    if (this.exchanges.size >= MAX_REMEMBERED) this.exchanges.clear();
    this.exchanges.add(exchange);
    this.userId = properties.userId ?? this.userId;
    this.bodyBytes = Math.max(this.bodyBytes, body.length);
  }

  forget(exchange: string): void {
    this.exchanges.delete(exchange);
  }
}
