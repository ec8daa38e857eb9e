import type { BindingDefinition } from '../definitions.js';
import { BindingSet } from './binding-set.js';
import { type ExchangeType, NO_BINDINGS, type Router } from './exchange-type.js';
import { hashOf } from './hash.js';

const DOT = 0x2e;

class TrieNode {
  /** Its children for plain words, by their hashes, so that a routing key is matched without being cut up. */
  words: Map<number, TrieNode[]> | undefined = undefined;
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
    return word === '#' ? this.hash : this.childFor(word, 0, word.length, hashOf(word, 0, word.length));
  }

  childFor(key: string, start: number, end: number, hash: number): TrieNode | undefined {
    const candidates = this.words?.get(hash);
    if (candidates) for (const node of candidates) if (isWordAt(key, start, end, node.word)) return node;
    return undefined;
  }

  setChild(word: string, child: TrieNode | undefined): void {
    if (word === '*') this.star = child;
    else if (word === '#') this.hash = child;
    else {
      const hash = hashOf(word, 0, word.length);
      const nodes = (this.words?.get(hash) ?? []).filter((node) => node.word !== word).concat(child ?? []);
      this.words ??= new Map();
      if (nodes.length > 0) this.words.set(hash, nodes);
      else this.words.delete(hash);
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
      let end = start;
      while (end < routingKey.length && routingKey.charCodeAt(end) !== DOT) end++;
      this.follow(routingKey, start, end);
      start = end + 1;
    }
    return this.matches();
  }

  private follow(key: string, start: number, end: number): void {
    const hash = hashOf(key, start, end);
    const count = this.count;
    this.nextStep();
    for (let index = 0; index < count; index++) {
      const node = this.previous[index] as TrieNode;
      if (node.repeats) this.reach(node);
      if (node.words) this.reach(node.childFor(key, start, end, hash));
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
