import type { BindingDefinition } from '../definitions.js';
import { BindingSet } from './binding-set.js';
import { type ExchangeType, NO_BINDINGS, type Router } from './exchange-type.js';

class TrieNode {
  words: Map<string, TrieNode> | undefined = undefined;
  star: TrieNode | undefined = undefined;
  hash: TrieNode | undefined = undefined;
  bindings: BindingSet | undefined = undefined;
  /** How many bindings end here or below. */
  uses = 0;
  /** The last step of a match that reached this node. */
  step = 0;

  constructor(readonly repeats: boolean) {}

  child(word: string): TrieNode | undefined {
    if (word === '*') return this.star;
    return word === '#' ? this.hash : this.words?.get(word);
  }

  setChild(word: string, child: TrieNode | undefined): void {
    if (word === '*') this.star = child;
    else if (word === '#') this.hash = child;
    else if (child) this.words = (this.words ?? new Map()).set(word, child);
    else this.words?.delete(word);
  }
}

function wordsOf(pattern: string): string[] {
  return pattern === '' ? [] : pattern.split('.');
}

/**
 * Follows every pattern at once, a word at a time. A node is reached at most once for each word, so no number of `#`s
 * makes a match cost more than words × nodes.
 */
class TopicRouter implements Router {
  private readonly root = new TrieNode(false);
  private step = 0;
  private reached: TrieNode[] = [];
  private previous: TrieNode[] = [];
  private count = 0;

  bind(binding: BindingDefinition): void {
    let node = this.root;
    for (const word of wordsOf(binding.routingKey)) {
      const child = node.child(word) ?? new TrieNode(word === '#');
      if (child.uses++ === 0) node.setChild(word, child);
      node = child;
    }
    node.bindings ??= new BindingSet();
    node.bindings.add(binding);
  }

  unbind(binding: BindingDefinition): void {
    let node = this.root;
    for (const word of wordsOf(binding.routingKey)) {
      const child = node.child(word) as TrieNode;
      if (--child.uses === 0) node.setChild(word, undefined);
      node = child;
    }
    node.bindings?.delete(binding);
  }

  route(routingKey: string): readonly BindingDefinition[] {
    this.nextStep();
    this.reach(this.root);
    for (let start = 0; routingKey !== '' && start <= routingKey.length && this.count > 0; ) {
      const dot = routingKey.indexOf('.', start);
      const end = dot < 0 ? routingKey.length : dot;
      this.follow(routingKey.slice(start, end));
      start = end + 1;
    }
    return this.matches();
  }

  private follow(word: string): void {
    const count = this.count;
    this.nextStep();
    for (let index = 0; index < count; index++) {
      const node = this.previous[index] as TrieNode;
      if (node.repeats) this.reach(node);
      if (node.words) this.reach(node.words.get(word));
      this.reach(node.star);
    }
  }

  private nextStep(): void {
    const spare = this.previous;
    this.previous = this.reached;
    this.reached = spare;
    this.count = 0;
    this.step++;
  }

  /** A `#` may stand for no word, so reaching a node also reaches the `#`s after it. */
  private reach(first: TrieNode | undefined): void {
    for (let node = first; node && node.step !== this.step; node = node.hash) {
      node.step = this.step;
      this.reached[this.count++] = node;
    }
  }

  private matches(): readonly BindingDefinition[] {
    let first = NO_BINDINGS;
    let all: BindingDefinition[] | undefined;
    for (let index = 0; index < this.count; index++) {
      const list = (this.reached[index] as TrieNode).bindings?.list;
      if (!list) continue;
      if (first === NO_BINDINGS) first = list;
      else {
        all ??= first.slice();
        for (const binding of list) all.push(binding);
      }
    }
    return all ?? first;
  }
}

export const topic: ExchangeType = {
  name: 'topic',
  description: 'Routes by patterns of dotted words, where * is one word and # is any number',
  create: () => new TopicRouter(),
};
