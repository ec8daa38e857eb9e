import { isDate } from '#conventions';
import type { MessageHeaders } from '../message.js';
import { type Class, typeIdOf } from './payload-type.js';

export const TYPE_ID = '__TypeId__';
/** The version of the contract that `__TypeId__` names. */
export const VERSION_HEADER = 'x-contract-version';
export const JAVA_STRING = 'java.lang.String';
export const JAVA_BYTES = '[B';
const CONTENT_TYPE_ID = '__ContentTypeId__';
const KEY_TYPE_ID = '__KeyTypeId__';

// Spring trusts java.lang and java.util by default, and reads this one as whatever the JSON holds.
const ANY = 'java.lang.Object';

function javaIdOf(payload: unknown): string {
  if (typeof payload === 'boolean') return 'java.lang.Boolean';
  if (typeof payload === 'string') return JAVA_STRING;
  if (typeof payload === 'bigint' && BigInt.asIntN(64, payload) === payload) return 'java.lang.Long';
  if (typeof payload !== 'number') return isDate(payload) ? 'java.util.Date' : ANY;
  if ((payload | 0) === payload) return 'java.lang.Integer';
  return Number.isSafeInteger(payload) ? 'java.lang.Long' : 'java.lang.Double';
}

function javaCollectionOf(payload: unknown): string | undefined {
  if (Array.isArray(payload)) return 'java.util.ArrayList';
  if (payload instanceof Set) return 'java.util.LinkedHashSet';
  return payload instanceof Map ? 'java.util.LinkedHashMap' : undefined;
}

/** `type` is the class of the payload or, for a collection, of all its items. A `__TypeId__` already set stays. */
export function writeTypeHeaders(headers: MessageHeaders, payload: unknown, type: Class | undefined): void {
  const id = type && typeIdOf(type);
  const collection = javaCollectionOf(payload);
  headers[TYPE_ID] ??= collection ?? (id || javaIdOf(payload));
  // Spring refuses a collection that lacks these.
  if (collection) headers[CONTENT_TYPE_ID] ??= id || ANY;
  if (payload instanceof Map) headers[KEY_TYPE_ID] ??= JAVA_STRING;
}

export function removeTypeHeaders(headers: MessageHeaders): void {
  for (const name of [TYPE_ID, CONTENT_TYPE_ID, KEY_TYPE_ID, VERSION_HEADER]) delete headers[name];
}

const JAVA_TYPES: readonly (readonly [RegExp, Class])[] = [
  [/^java\.lang\.String$|^\[C$/, String],
  [/^java\.lang\.Boolean$/, Boolean],
  [/^java\.lang\.(?:Byte|Short|Integer|Long|Float|Double)$|^java\.math\.Big/, Number],
  [/^java\.(?:util\.(?:Date|GregorianCalendar)|sql\.(?:Date|Timestamp))$/, Date],
  [/^java\.time\.(?:Instant|LocalDate|(?:Local|Offset|Zoned)DateTime)$/, Date],
  [/^\[B$/, Buffer],
  // The endings are those of the classes behind List.of(), Set.of() and Map.of().
  [/^java\.util\..*(?:List|Vector|Deque|Collection)(?:12|N)?$|^\[/, Array],
  [/^java\.util\..*Set(?:12|N)?$/, Set],
  [/^java\.util\..*(?:Map[1N]?|Hashtable|Properties)$/, Map],
];

export function builtInFor(id: string): Class | undefined {
  return id === ANY ? undefined : JAVA_TYPES.find(([pattern]) => pattern.test(id))?.[1];
}

export function typeIdIn(headers: MessageHeaders): string | undefined {
  return textOf(headers[TYPE_ID]);
}

/** The id of a collection's items. A Java array carries it in its own name: `[Lcom.example.Order;`. */
export function itemIdIn(headers: MessageHeaders): string | undefined {
  return textOf(headers[CONTENT_TYPE_ID]) ?? typeIdIn(headers)?.match(/^\[L(.+);$/)?.[1];
}

/** Some clients, .NET's among them, send text headers as bytes. */
function textOf(header: unknown): string | undefined {
  if (typeof header === 'string') return header;
  return Buffer.isBuffer(header) ? header.toString() : undefined;
}
