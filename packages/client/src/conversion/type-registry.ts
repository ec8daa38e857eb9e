import { ConversionError } from '../errors.js';
import type { Message } from '../message.js';
import { formatOf } from './content-type.js';
import { type Class, classesDeclaredAs, isList, isUserClass, type PayloadType, typeIdOf } from './payload-type.js';
import { builtInFor, itemIdIn, typeIdIn } from './type-headers.js';

/** The classes that one application has named. A type header selects among these and never reaches another. */
export class TypeRegistry {
  private readonly byId = new Map<string, Class[]>();
  /** Each class with its list type, so that `typeOf` gives the same `[Class]` every time. */
  private readonly lists = new Map<Class, readonly [Class]>();

  register(type: PayloadType): void {
    const named = isList(type) ? type[0] : type;
    if (this.lists.has(named) || !isUserClass(named)) return;
    const id = typeIdOf(named);
    this.byId.set(id, [...(this.byId.get(id) ?? []), named]);
    this.lists.set(named, [named]);
  }

  /** What the message claims to be, from its properties alone. An id that two classes share claims nothing. */
  typeOf(message: Message): PayloadType | undefined {
    const { headers, contentType } = message.properties;
    const id = typeIdIn(headers);
    if (id === undefined) {
      const format = formatOf(contentType);
      if (format === 'text') return String;
      return format === 'bytes' ? Buffer : undefined;
    }
    const claimed = this.onlyClass(id) ?? builtInFor(id);
    if (claimed !== Array) return claimed;
    const item = this.onlyClass(itemIdIn(headers));
    return item ? (this.lists.get(item) ?? [item]) : Array;
  }

  /** Whether the message, or each item of it, is of a known class that has nothing to do with `type`. */
  isUnrelated({ properties: { headers } }: Message, type: PayloadType | undefined): boolean {
    const wanted = isList(type) ? type[0] : type;
    const named = (isList(type) ? undefined : this.classesFor(typeIdIn(headers))) ?? this.classesFor(itemIdIn(headers));
    if (!named || named.includes(wanted as Class) || !isUserClass(wanted)) return false;
    return !named.some((other) => other.prototype instanceof wanted || wanted.prototype instanceof other);
  }

  /** The class to build for a header's id: `wanted`, unless the id names a subclass of it. */
  resolve(id: string | undefined, wanted?: Class): Class | undefined {
    const named = this.classesFor(id);
    if (!named || (wanted && named.includes(wanted))) return wanted;
    const fitting = wanted ? named.filter((type) => type.prototype instanceof wanted) : named;
    if (fitting.length <= 1) return fitting[0] ?? wanted;
    throw new ConversionError(
      `${fitting.length} classes have the type id ${JSON.stringify(id)}, so the message could be any of them. ` +
        'Give each its own id with @MessageType, or name the type that you want.',
    );
  }

  knows(id: string): boolean {
    return this.classesFor(id) !== undefined;
  }

  private classesFor(id: string | undefined): readonly Class[] | undefined {
    return id === undefined ? undefined : (this.byId.get(id) ?? classesDeclaredAs(id));
  }

  private onlyClass(id: string | undefined): Class | undefined {
    const named = this.classesFor(id);
    return named?.length === 1 ? named[0] : undefined;
  }
}
