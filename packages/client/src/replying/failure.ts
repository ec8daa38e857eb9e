import { EXCEPTION_MESSAGE, isError } from '#conventions';
import { formatOf, JAVA_CONTENT, JSON_CONTENT, TEXT_CONTENT, UTF_8 } from '../conversion/content-type.js';
import { decodeText } from '../conversion/text.js';
import { TYPE_ID, typeIdIn } from '../conversion/type-headers.js';
import { FAILURE_TEXT_LENGTH, messageOf, RemoteError } from '../errors.js';
import { Message } from '../message.js';
import type { Caller } from './caller.js';
import { REMOTE_RESULT, serializeFailure } from './serialized-failure.js';

const ERROR_NAME = 'springhare-error';
const ERROR_CODE = 'springhare-error-code';
/** Jackson does not write an exception's class. */
const JAVA_ERROR_NAME = 'java.lang.Throwable';
/** Jackson writes `value` first, if at all. */
const OPENS_AS_RESULT = /^\s*\{\s*(?:"value"\s*:\s*null\s*,\s*)?"exception"\s*:\s*\{/i;
const OPENING_BYTES = 64;

interface JavaException {
  message?: unknown;
  cause?: JavaException | null;
  stacktrace?: unknown;
}

/** To Spring, a failure is a `RemoteInvocationResult`. It would take text for a result. */
const BODIES: Record<Caller, (text: string) => Message> = {
  plain: (text) => new Message(Buffer.from(text), { contentType: TEXT_CONTENT, contentEncoding: UTF_8 }),
  java: (text) => new Message(serializeFailure(text), { contentType: JAVA_CONTENT }),
  json: (message) =>
    new Message(Buffer.from(JSON.stringify({ value: null, exception: { message, cause: null, stackTrace: [] } })), {
      contentType: JSON_CONTENT,
      contentEncoding: UTF_8,
      headers: { [TYPE_ID]: REMOTE_RESULT },
    }),
};

/** The reply that tells a caller of a handler's failure. The stack trace stays with the service. */
export function failureReply(error: unknown, caller: Caller): Message {
  const text = messageOf(error).slice(0, FAILURE_TEXT_LENGTH);
  const code = (error as { code?: unknown } | undefined)?.code;
  const reply = BODIES[caller](text);
  reply.properties
    .setHeader(ERROR_NAME, isError(error) ? String(error.name) : 'Error')
    .setHeader(EXCEPTION_MESSAGE, text);
  if (typeof code === 'string' || typeof code === 'number') reply.properties.setHeader(ERROR_CODE, String(code));
  return reply;
}

/** The failure that a reply tells of, whether from Springhare or from a Spring listener with `returnExceptions`. */
export function remoteErrorIn(reply: Message): RemoteError | undefined {
  const { body, properties } = reply;
  const name = properties.getHeader(ERROR_NAME);
  if (name !== undefined) {
    return new RemoteError(
      String(properties.getHeader(EXCEPTION_MESSAGE)),
      String(name),
      properties.getHeader(ERROR_CODE),
    );
  }
  const format = formatOf(properties.contentType);
  if (format === 'java' && body.includes('.RemoteInvocationResult')) {
    const cure = 'Give it a JSON message converter to learn why';
    return new RemoteError(
      `The Java listener failed, and answered with a serialized exception. ${cure}.`,
      JAVA_ERROR_NAME,
    );
  }
  const exception = format === 'json' ? javaExceptionIn(reply) : undefined;
  if (!exception) return undefined;
  const said = [exception.message, exception.cause?.message].find((message) => typeof message === 'string');
  return new RemoteError(said?.slice(0, FAILURE_TEXT_LENGTH) ?? 'The Java listener failed.', JAVA_ERROR_NAME);
}

/** The mapper may name properties in snake case, or with capitals. */
function withPlainKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key.toLowerCase().replace(/[-_.]/g, ''), each]),
  );
}

/** Its `__TypeId__` names the listener's usual result, so only the shape tells. */
function javaExceptionIn({ body, properties }: Message): JavaException | undefined {
  if (!OPENS_AS_RESULT.test(body.toString('latin1', 0, OPENING_BYTES))) return undefined;
  try {
    const { value = null, exception, ...others } = JSON.parse(decodeText(body, properties), withPlainKeys);
    const { stacktrace } = exception as JavaException;
    const hasFrames = Array.isArray(stacktrace) && stacktrace.every((frame) => typeof frame === 'object');
    const isNamed = typeIdIn(properties.headers)?.endsWith('.RemoteInvocationResult');
    return (hasFrames || isNamed) && value === null && Object.keys(others).length === 0 ? exception : undefined;
  } catch {
    // Conversion says what is wrong with the body.
    return undefined;
  }
}
