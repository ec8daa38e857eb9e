import { ConversionError } from '../../errors.js';
import type { MessageHeaders } from '../../message.js';
import { FieldError, formatPath } from '../field-path.js';
import { type Class, isList, isUserClass, type PayloadType, userClassOf } from '../payload-type.js';
import { builtInFor, itemIdIn, removeTypeHeaders, typeIdIn, writeTypeHeaders } from '../type-headers.js';
import type { TypeRegistry } from '../type-registry.js';
import { describe, HINTS_HEADER, restore } from './hints.js';
import { mismatch } from './mismatch.js';
import { type JsonDocument, parseJson } from './parse.js';
import { keyReader, typeReader } from './reader.js';
import { isRecord } from './scalars.js';
import { whileReading } from './spelling.js';
import { TreeWriter } from './writer.js';

/** Payloads as JSON text, with the headers that say what they were. */
export class JsonCodec {
  constructor(
    private readonly types: TypeRegistry,
    private readonly maxDepth: number,
  ) {}

  write(payload: unknown, headers: MessageHeaders): string {
    if (payload === undefined) throw new ConversionError('The payload is undefined. Send null, or an empty string.');
    try {
      const type = classOf(payload);
      const writer = new TreeWriter(this.maxDepth);
      const tree = writer.write(payload, { type }, 'slot');
      if (writer.marks > 0) headers[HINTS_HEADER] = describe(tree, writer.marks);
      // Headers are often copied from a received message, whose hints were for another body.
      else if (HINTS_HEADER in headers) delete headers[HINTS_HEADER];
      if (type) {
        this.types.register(type);
        this.dropCopiedIds(headers);
      }
      writeTypeHeaders(headers, payload, type);
      return JSON.stringify(tree);
    } catch (error) {
      throw explain(error, 'The payload cannot be sent');
    }
  }

  read(text: string, headers: MessageHeaders, wanted: PayloadType | undefined): unknown {
    try {
      const document = parseJson(text, this.maxDepth);
      const hints = headers[HINTS_HEADER];
      if (hints !== undefined) document.root = restore(document.root, hints);
      return whileReading(document, () =>
        wanted ? this.readAs(wanted, document, headers) : this.readAsClaimed(document, headers),
      );
    } catch (error) {
      throw explain(error, 'The message cannot be read');
    }
  }

  /** A foreign id is the caller's choice. One that means something else here would make the receiver build that. */
  private dropCopiedIds(headers: MessageHeaders): void {
    const id = typeIdIn(headers);
    if (id !== undefined && (id.startsWith('java.') || this.types.knows(id))) removeTypeHeaders(headers);
  }

  private readAs(wanted: PayloadType, document: JsonDocument, headers: MessageHeaders): unknown {
    const value = document.root;
    if (value === null) throw mismatch(value, isList(wanted) ? 'a list' : wanted.name);
    if (isList(wanted) || wanted === Array || wanted === Set || wanted === Map) {
      const type = this.itemType(headers, isList(wanted) && wanted[0] !== Object ? wanted[0] : undefined);
      return keyReader({ type, collection: isList(wanted) ? Array : wanted }, 'root')(value, document);
    }
    if (wanted === Date) return keyReader({ type: Date, collection: 'none' }, 'root')(value, document);
    return typeReader(this.types.resolve(typeIdIn(headers), wanted) ?? wanted)(value);
  }

  private itemType(headers: MessageHeaders, wanted?: Class): Class | undefined {
    const id = itemIdIn(headers);
    return this.types.resolve(id, wanted) ?? (id !== undefined && builtInFor(id) === Date ? Date : undefined);
  }

  private readAsClaimed(document: JsonDocument, headers: MessageHeaders): unknown {
    const value = document.root;
    const id = typeIdIn(headers);
    if (id === undefined || value === null) return value;
    const type = this.types.resolve(id);
    if (type) return typeReader(type)(value);
    const builtIn = builtInFor(id);
    if (builtIn === Set || builtIn === Date) return this.readAs(builtIn, document, headers);
    if (builtIn !== Array && builtIn !== Map) return value;
    if (!this.itemType(headers)) return value;
    const items = this.readAs(builtIn, document, headers);
    // Java has no other way to send a plain object, so its maps stay plain unless a Map is asked for.
    return isRecord(value) ? Object.fromEntries(items as Map<string, unknown>) : items;
  }
}

/** The payload's class or, for a collection, the class that all its items have. */
function classOf(payload: unknown): Class | undefined {
  if (!(Array.isArray(payload) || payload instanceof Set || payload instanceof Map)) return userClassOf(payload);
  let common: Class | undefined;
  for (const item of payload.values()) {
    if (item === null || item === undefined) continue;
    const type = userClassOf(item);
    if (!isUserClass(type) || (common && type !== common)) return undefined;
    common = type;
  }
  return common;
}

function explain(error: unknown, what: string): unknown {
  if (!(error instanceof FieldError)) return error;
  return new ConversionError(`${what}: ${formatPath(error.path)} ${error.message}.`, { cause: error.cause ?? error });
}
