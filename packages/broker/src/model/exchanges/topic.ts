import type { BindingDefinition } from '../definitions.js';
import { BindingSet } from './binding-set.js';
import { type ExchangeType, NO_BINDINGS, type Router } from './exchange-type.js';
import { hashOf } from './hash.js';

class TrieNode {
  /** Its children for plain words, by their hashes, so that a routing key is matched without being cut up. */
  words: Map<number, TrieNode> | undefined = undefined;
  /** The next of its parent's children whose word has the same hash. */
  collision: TrieNode | undefined = undefined;
  star: TrieNode | undefined = undefined;
  hash: TrieNode | undefined = undefined;
  bindings: BindingSet | undefined = undefined;
  /** How many bindings end here or below. */
  uses = 0;
  /** The last step of a match that reached this node. */
  step = 0;

  readonly repeats: boolean;

  constructor(readonly word: string) {
    this.repeats = word === '#';
  }

  child(word: string): TrieNode | undefined {
    if (word === '*') return this.star;
    return word === '#' ? this.hash : this.childFor(word, 0, word.length, hashOf(word));
  }

  childFor(key: string, start: number, end: number, hash: number): TrieNode | undefined {
    let node = this.words?.get(hash);
    while (node && !isWordAt(key, start, end, node.word)) node = node.collision;
    return node;
  }

  add(child: TrieNode): void {
    if (child.word === '*') this.star = child;
    else if (child.repeats) this.hash = child;
    else {
      this.words ??= new Map();
      child.collision = this.words.get(hashOf(child.word));
      this.words.set(hashOf(child.word), child);
    }
  }

  remove(child: TrieNode): void {
    if (child === this.star) this.star = undefined;
    else if (child === this.hash) this.hash = undefined;
    else {
      const first = this.words?.get(hashOf(child.word));
      this.words?.delete(hashOf(child.word));
      const chain: TrieNode[] = [];
      for (let node = first; node; node = node.collision) if (node !== child) chain.push(node);
      for (const node of chain) this.add(node);
    }
  }
}

function isWordAt(key: string, start: number, end: number, word: string): boolean {
  if (word.length !== end - start) return false;
  for (let at = start; at < end; at++) if (key.charCodeAt(at) !== word.charCodeAt(at - start)) return false;
  return true;
}

function wordsOf(pattern: string): string[] {
  return pattern === '' ? [] : pattern.split('.');
}

/**
 * Follows every pattern at once, a word at a time. A node is reached at most once for each word, so no number of `#`s
 * makes a match cost more than words × nodes.
 */
class TopicRouter implements Router {
  private readonly root = new TrieNode('');
  private step = 0;
  private reached: TrieNode[] = [];
  private previous: TrieNode[] = [];
  private count = 0;

  bind(binding: BindingDefinition): void {
    let node = this.root;
    for (const word of wordsOf(binding.routingKey)) {
      const child = node.child(word) ?? new TrieNode(word);
      if (child.uses++ === 0) node.add(child);
      node = child;
    }
    node.bindings ??= new BindingSet();
    node.bindings.add(binding);
  }

  unbind(binding: BindingDefinition): void {
    let node = this.root;
    for (const word of wordsOf(binding.routingKey)) {
      const child = node.child(word) as TrieNode;
      if (--child.uses === 0) node.remove(child);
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
      this.follow(routingKey, start, end);
      start = end + 1;
    }
    return this.matches();
  }

  private follow(key: string, start: number, end: number): void {
    let hash = -1;
    const count = this.count;
    this.nextStep();
    for (let index = 0; index < count; index++) {
      const node = this.previous[index] as TrieNode;
      if (node.repeats) this.reach(node);
      if (node.words) {
        if (hash < 0) hash = hashOf(key, start, end);
        this.reach(node.childFor(key, start, end, hash));
      }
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
