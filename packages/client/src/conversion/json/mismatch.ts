import { FieldError } from '../field-path.js';

function kindOf(value: unknown): string {
  if (value === null) return 'null';
  if (typeof value !== 'object') return `a ${typeof value}`;
  if (Array.isArray(value)) return 'a list';
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  return tag === 'Object' ? 'an object' : `a ${tag}`;
}

/** Names the kind of value and never the value, which may be a secret. */
export function mismatch(value: unknown, wanted: string, advice: string = ''): FieldError {
  return new FieldError(`is ${kindOf(value)} that cannot be read as ${wanted}${advice && `. ${advice}`}`);
}
