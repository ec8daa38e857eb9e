import { formatOf, JAVA_CONTENT, TEXT_CONTENT, UTF_8 } from '../conversion/content-type.js';
import { typeIdIn } from '../conversion/index.js';
import type { Message } from '../message.js';

/**
 * What a caller can read, going by how it wrote its request:
 * - `json`: Spring's JSON converter, or Springhare. Spring hands on any other content type as bytes.
 * - `java`: Spring's default converter, which reads text, bytes and serialized objects.
 * - `plain`: nothing is known.
 */
export type Caller = 'json' | 'java' | 'plain';

export function callerOf({ properties }: Message): Caller {
  const { contentType, contentEncoding, headers, priority } = properties;
  if (formatOf(contentType) === 'json') return typeIdIn(headers) === undefined ? 'plain' : 'json';
  // Other clients' text has the same labels, but only Spring always sets a priority.
  const isSpringText = contentType === TEXT_CONTENT && contentEncoding?.endsWith(UTF_8) && priority === 0;
  return isSpringText || contentType === JAVA_CONTENT ? 'java' : 'plain';
}

/** No reply is the only thing that Spring's default converter turns into `null`, and is what Spring's listeners send. */
export function takesSilenceForNull(request: Message): boolean {
  // Springhare's requests have an id, and Spring's by default do not.
  return !request.properties.messageId && callerOf(request) === 'java';
}
