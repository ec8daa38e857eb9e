import type { BindingDefinition } from '../definitions.js';
import { showValue } from '../equivalence.js';
import { type Field, type FieldTable, fieldKey } from '../fields.js';
import { BindingIndex, BindingSet } from './binding-set.js';
import type { ExchangeType, RoutableMessage, Router } from './exchange-type.js';

const MODES = ['all', 'any', 'all-with-x', 'any-with-x'];
/** What a binding's void value asks for: that the header is there. */
const PRESENT = '';
/** Looking for more headers than this, one by one, costs more than decoding them all. */
const MOST_LOOKED_FOR = 8;

type Condition = readonly [header: string, wanted: string];

interface Rule {
  /** The conditions under which the binding is filed. Meeting one of them makes it a candidate. */
  readonly filedUnder: readonly Condition[];
  /** What a candidate must meet as well. */
  readonly rest: readonly Condition[];
}

function valueKey(field: Field): string {
  // As in RabbitMQ, 1.0 is not 1.
  return field.type === 'float' || field.type === 'double' ? `f${field.value}` : fieldKey(field);
}

function modeOf(args: FieldTable): string {
  const mode = args.get('x-match');
  if (!mode) return 'all';
  if (mode.type !== 'longstr') {
    throw new Error(`Invalid x-match field type ${mode.type} (value ${showValue(mode)}); expected longstr`);
  }
  if (MODES.includes(mode.value)) return mode.value;
  const shown = mode.value === '' ? '' : `"${mode.value}"`;
  throw new Error(`Invalid x-match field value <<${shown}>>; expected all, any, all-with-x, or any-with-x`);
}

function meets(message: RoutableMessage, [header, wanted]: Condition): boolean {
  const field = message.header(header);
  return field !== undefined && (wanted === PRESENT || wanted === valueKey(field));
}

/** Files bindings by header and value, so that routing looks only at those that can match. */
class HeadersRouter implements Router {
  private readonly rules = new Map<BindingDefinition, Rule>();
  private readonly byHeader = new Map<string, BindingIndex>();
  private readonly unconditional = new BindingSet();

  bind(binding: BindingDefinition): void {
    const mode = modeOf(binding.arguments);
    const conditions = [...binding.arguments]
      .filter(([name]) => (mode.endsWith('-with-x') ? name !== 'x-match' : !name.startsWith('x-')))
      .map(([name, field]): Condition => [name, field.type === 'void' ? PRESENT : valueKey(field)])
      .sort((a, b) => this.crowd(a) - this.crowd(b));
    const all = mode.startsWith('all');
    if (all && conditions.length === 0) this.unconditional.add(binding);
    const rest = all ? conditions.splice(1) : [];
    this.rules.set(binding, { filedUnder: conditions, rest });
    for (const [header, wanted] of conditions) {
      const index = this.byHeader.get(header) ?? new BindingIndex();
      index.add(wanted, binding);
      this.byHeader.set(header, index);
    }
  }

  unbind(binding: BindingDefinition): void {
    for (const [header, wanted] of (this.rules.get(binding) as Rule).filedUnder) {
      const index = this.byHeader.get(header) as BindingIndex;
      index.delete(wanted, binding);
      if (index.sets.size === 0) this.byHeader.delete(header);
    }
    this.rules.delete(binding);
    this.unconditional.delete(binding);
  }

  route(_routingKey: string, message: RoutableMessage): readonly BindingDefinition[] {
    const matches = this.unconditional.list.slice();
    const { size } = this.byHeader;
    const names = size > MOST_LOOKED_FOR && message.headers.size < size ? message.headers : this.byHeader;
    for (const header of names.keys()) {
      const sets = this.byHeader.get(header)?.sets;
      const field = message.header(header);
      if (!sets || !field) continue;
      this.collect(sets.get(valueKey(field)), message, matches);
      this.collect(sets.get(PRESENT), message, matches);
    }
    return matches;
  }

  private collect(candidates: BindingSet | undefined, message: RoutableMessage, matches: BindingDefinition[]): void {
    if (!candidates) return;
    for (const binding of candidates.list) {
      if ((this.rules.get(binding) as Rule).rest.every((condition) => meets(message, condition))) matches.push(binding);
    }
  }

  private crowd([header, wanted]: Condition): number {
    return this.byHeader.get(header)?.sets.get(wanted)?.size ?? 0;
  }
}

export const headers: ExchangeType = {
  name: 'headers',
  description: "Routes to the bindings whose arguments the message's headers match",
  create: () => new HeadersRouter(),
};
