export const DIRECT_REPLY_TO = 'amq.rabbitmq.reply-to';

export interface ReplyAddress {
  exchange: string;
  routingKey: string;
}

/** Reads Spring's forms: `queue`, `/queue`, `exchange/key`, `exchange/` and `type://exchange/key`. */
export function parseReplyAddress(address: string): ReplyAddress {
  // The broker's own reply addresses are base64, and may hold a slash.
  if (address.startsWith(DIRECT_REPLY_TO)) return { exchange: '', routingKey: address };
  const path = address.replace(/^[^:/]+:\/\//, '');
  const slash = path.indexOf('/');
  if (slash >= 0) return { exchange: path.slice(0, slash), routingKey: path.slice(slash + 1) };
  return path === address ? { exchange: '', routingKey: path } : { exchange: path, routingKey: '' };
}
