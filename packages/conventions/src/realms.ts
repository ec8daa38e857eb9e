// Under Jest, what Node's own modules make is an instance of another realm's classes.

function hasTag(value: unknown, tag: string): boolean {
  return typeof value === 'object' && Object.prototype.toString.call(value) === tag;
}

export function isError(value: unknown): value is Error {
  return value instanceof Error || hasTag(value, '[object Error]');
}

export function isDate(value: unknown): value is Date {
  return value instanceof Date || hasTag(value, '[object Date]');
}
