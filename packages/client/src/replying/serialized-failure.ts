// Writes one shape in Java's serialization: a `RemoteInvocationResult` that holds a `RuntimeException`. The grammar is in
// chapter 6 of the Java Object Serialization Specification.

export const REMOTE_RESULT = 'org.springframework.amqp.support.converter.RemoteInvocationResult';

const STREAM_START = Buffer.from('aced0005', 'hex');
const [NULL, CLASS, OBJECT, STRING, END_OF_BLOCK] = [0x70, 0x72, 0x73, 0x74, 0x78].map((tag) => Buffer.of(tag)) as [
  Buffer,
  Buffer,
  Buffer,
  Buffer,
  Buffer,
];
const SERIALIZABLE = 0x02;
const WRITES_ITSELF = 0x01;

/** Java's own UTF-8 encodes each UTF-16 unit alone, and zero in two bytes. */
function javaText(text: string): Buffer {
  const bytes = text.split('').flatMap((character) => {
    const unit = character.charCodeAt(0);
    if (unit > 0 && unit < 0x80) return [unit];
    const last = 0x80 | (unit & 0x3f);
    return unit < 0x800 ? [0xc0 | (unit >> 6), last] : [0xe0 | (unit >> 12), 0x80 | ((unit >> 6) & 0x3f), last];
  });
  return Buffer.from([bytes.length >> 8, bytes.length & 0xff, ...bytes]);
}

/** `fields` are by name, in order. The description of the superclass, or `NULL`, comes next. */
function describeClass(name: string, version: bigint, flags: number, fields: Record<string, string> = {}): Buffer[] {
  const head = Buffer.alloc(11);
  head.writeBigInt64BE(version);
  head.writeUInt8(flags, 8);
  head.writeUInt16BE(Object.keys(fields).length, 9);
  const described = Object.entries(fields).flatMap(([field, type]) => [
    Buffer.from('L'),
    javaText(field),
    STRING,
    javaText(`L${type};`),
  ]);
  return [CLASS, javaText(name), head, ...described, END_OF_BLOCK];
}

export function serializeFailure(message: string): Buffer {
  return Buffer.concat([
    STREAM_START,
    OBJECT,
    ...describeClass(REMOTE_RESULT, 2138555143707773549n, SERIALIZABLE, { exception: 'java/lang/Throwable' }),
    NULL,
    OBJECT,
    ...describeClass('java.lang.RuntimeException', -7034897190745766939n, SERIALIZABLE),
    ...describeClass('java.lang.Exception', -3387516993124229948n, SERIALIZABLE),
    ...describeClass('java.lang.Throwable', -3042686055658047285n, SERIALIZABLE | WRITES_ITSELF, {
      detailMessage: 'java/lang/String',
    }),
    NULL,
    STRING,
    javaText(message),
    END_OF_BLOCK,
  ]);
}
