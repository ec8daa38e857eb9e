import { InvalidSettingError } from '../access/index.js';
import { ReplyError } from '../model/errors.js';

const MOST_PLACES = 20;
const MOST_REASONS = 100;

/** Places in a document, by what is to be said of them, so that a thousand of one kind take one sentence. */
class Remarks {
  private readonly byReason = new Map<string, { places: string[]; count: number }>();

  get isEmpty(): boolean {
    return this.byReason.size === 0;
  }

  add(place: string, reason: string): void {
    const group = this.byReason.get(reason) ?? { places: [], count: 0 };
    this.byReason.set(reason, group);
    if (++group.count <= MOST_PLACES) group.places.push(place);
  }

  sentences(): string[] {
    const sentences: string[] = [];
    for (const [reason, { places, count }] of this.byReason) {
      if (sentences.length === MOST_REASONS) return [...sentences, `and ${this.byReason.size - MOST_REASONS} more`];
      sentences.push(
        `${places.join(', ')}${count > places.length ? ` and ${count - places.length} more` : ''}: ${reason}`,
      );
    }
    return sentences;
  }
}

/** Why a reader or the model turned something down. Any other error is thrown on. */
export function reasonFor(error: unknown): string {
  if (error instanceof ReplyError) return error.reason;
  if (error instanceof InvalidSettingError) return error.message;
  throw error;
}

/** All that an import has to say of a document, gathered so that nobody mends a file one refusal at a time. */
export class Findings {
  readonly refusals = new Remarks();
  /** What is not implemented, and can be left out without losing or misrouting a message. */
  readonly omissions = new Remarks();
  readonly warnings = new Remarks();

  /** Throws an `InvalidSettingError` that names every refusal and omission. */
  assertAcceptable(): void {
    if (this.refusals.isEmpty) return;
    throw new InvalidSettingError([...this.refusals.sentences(), ...this.omissions.sentences()].join('; '));
  }

  warningSentences(): string[] {
    const omitted = this.omissions.isEmpty ? [] : [`left out: ${this.omissions.sentences().join('; ')}`];
    return [...omitted, ...this.warnings.sentences()];
  }
}
