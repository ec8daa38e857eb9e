import type { Definition } from './definitions.js';
import type { BeanDependency } from './dependencies.js';
import { ContextError } from './errors.js';
import { type Class, describeToken, isSubclass, lineage, type Token } from './token.js';

const COUNTS = ['two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine'];

/** Knows every bean's names and classes, and chooses the bean that a dependency means. */
export class Registry {
  readonly all: Definition[] = [];
  private readonly byToken = new Map<Token, Set<Definition>>();
  /** Bean methods that have yet to show the class of their result. */
  private readonly open = new Set<Definition>();

  add(bean: Definition): void {
    this.all.push(bean);
    const types = bean.type ? lineage(bean.type) : [];
    this.index(bean, [bean.name, ...bean.aliases, ...(bean.source.kind === 'builtIn' ? types.slice(0, 1) : types)]);
    if (bean.source.kind === 'method') this.open.add(bean);
  }

  settleType(bean: Definition, actual: Class | undefined): void {
    if (!this.open.delete(bean) || !actual) return;
    bean.type = actual;
    this.index(bean, lineage(actual));
  }

  withToken(token: Token): Definition[] {
    return [...(this.byToken.get(token) ?? [])];
  }

  /** The bean methods whose result may still turn out to be what is wanted. */
  prospects({ token, name }: BeanDependency): Definition[] {
    if (typeof token !== 'function') return [];
    return [...this.open].filter(
      (bean) => (name === undefined || bean.name === name) && (!bean.type || isSubclass(token, bean.type)),
    );
  }

  match(dependency: BeanDependency, asker?: Definition): Definition | undefined {
    const { token, name, property } = dependency;
    const key = name ?? token;
    if (key === undefined) return undefined;
    let candidates = this.withToken(key);
    if (name !== undefined && token !== undefined)
      candidates = candidates.filter((bean) => this.byToken.get(token)?.has(bean));
    const preferences: ((bean: Definition) => boolean)[] = [
      // A bean may wrap another of its own class.
      (bean) => bean !== asker,
      (bean) => bean.source.kind !== 'builtIn',
      (bean) => bean.name === property,
      (bean) => bean.primary,
      (bean) => bean.source.kind !== 'method' && bean.type === token,
    ];
    for (const prefers of preferences) {
      if (candidates.length < 2) break;
      const preferred = candidates.filter(prefers);
      if (preferred.length > 0) candidates = preferred;
    }
    if (candidates.length > 1) throw ambiguous(dependency, candidates);
    return candidates[0];
  }

  missing(dependency: BeanDependency, path: readonly Definition[]): ContextError {
    const { site, token, name } = dependency;
    const others = name !== undefined && token !== undefined ? this.withToken(token) : [];
    const prospects = this.prospects(dependency);
    let cure = 'Add its class to `components`, or a @Bean method that returns it.';
    if (others.length > 0) cure = `The beans of that class are: ${others.map((bean) => String(bean.name)).join(', ')}.`;
    else if (prospects.length > 0)
      cure += ` If ${prospects.map((bean) => bean.label).join(' or ')} is meant, it waits for a bean itself: write @Bean(TheClass) on it to see the cycle or the cause.`;
    return new ContextError(
      'NO_SUCH_BEAN',
      `${site} wants ${wanted(dependency)} and there is none. ${cure}${trail(path)}`,
    );
  }

  private index(bean: Definition, tokens: readonly Token[]): void {
    for (const token of tokens) this.byToken.set(token, (this.byToken.get(token) ?? new Set()).add(bean));
  }
}

export function circular(path: readonly Definition[], bean: Definition): ContextError {
  const cycle = [...path.slice(path.indexOf(bean)), bean].map((each) => each.label).join(' -> ');
  return new ContextError(
    'CIRCULAR_DEPENDENCY',
    `These beans depend on each other, so none can start first: ${cycle}. Move what they share into another bean.`,
  );
}

/** The line that ends an error and shows how start-up came to the bean. */
export function trail(path: readonly Definition[]): string {
  return path.length > 1 ? `\nPath: ${path.map((bean) => bean.label).join(' -> ')}` : '';
}

function wanted({ token, name }: BeanDependency): string {
  if (token === undefined || name === undefined) return describeToken((token ?? name) as Token);
  return `${describeToken(token)} named '${String(name)}'`;
}

function ambiguous(dependency: BeanDependency, candidates: readonly Definition[]): ContextError {
  const { site, token, property } = dependency;
  const names = candidates.map((bean) => String(bean.name));
  const distinct = new Set(names).size === names.length;
  const { source } = candidates[0] as Definition;
  let cure = `Add @Qualifier('${names[0]}') to the ${property === undefined ? 'parameter' : 'property'}`;
  if (!distinct) cure = "Give them different names, as in @Bean('name')";
  else if (site.startsWith('get(')) cure = `Ask by name, as in get(${(token as Class).name}, '${names[0]}')`;
  const isSibling = source.kind === 'method' && site.startsWith(`${source.owner.label}.`) && property === undefined;
  if (isSibling) cure += `, or call this.${String(source.member)}()`;
  else if (source.kind !== 'builtIn') cure += ', or mark one @Primary()';
  const list = (distinct ? names : candidates.map((bean) => bean.label)).join(', ');
  const count = COUNTS[names.length - 2] ?? names.length;
  return new ContextError(
    'AMBIGUOUS_BEAN',
    `${site} wants ${wanted(dependency)} and there are ${count}: ${list}.\n${cure}.`,
  );
}
