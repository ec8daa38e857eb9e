import { type JsonNumber } from '#conventions';
import type { EffectivePolicy, PolicyTarget } from '../model/access-rules.js';
import type { JsonTable } from '../model/fields.js';
import { InvalidSettingError } from './errors.js';
import { Pattern } from './pattern.js';
import { checkDefinition, suitsQueueType } from './policy-definition.js';

const TARGETS = new Map<string, PolicyTarget[]>([
  ['queues', ['classic', 'quorum']],
  ['classic_queues', ['classic']],
  ['quorum_queues', ['quorum']],
  ['streams', []],
  ['exchanges', ['exchange']],
  ['all', ['classic', 'quorum', 'exchange']],
]);

export interface PolicySettings {
  readonly vhost: string;
  readonly name: string;
  readonly pattern: string;
  readonly applyTo: string;
  readonly priority: number | JsonNumber;
  readonly definition: Readonly<JsonTable>;
}

export class Policy implements EffectivePolicy {
  readonly settings: PolicySettings;
  readonly name: string;
  readonly definition: Readonly<JsonTable>;
  private readonly pattern: Pattern;
  private readonly targets: PolicyTarget[];

  constructor({ vhost, name, pattern, applyTo, priority, definition }: PolicySettings) {
    const targets = TARGETS.get(applyTo);
    if (targets === undefined) {
      const known = [...TARGETS.keys()].join(', ');
      throw new InvalidSettingError(`apply-to '${applyTo}' unrecognised; should be one of: ${known}`);
    }
    checkDefinition(definition);
    this.name = name;
    this.definition = { ...definition };
    this.pattern = new Pattern(pattern);
    this.targets = targets.filter((target) => target === 'exchange' || suitsQueueType(definition, target));
    this.settings = { vhost, name, pattern, applyTo, priority, definition: this.definition };
  }

  appliesTo(target: PolicyTarget, name: string): boolean {
    return name !== '' && this.targets.includes(target) && this.pattern.matches(name);
  }

  /** RabbitMQ leaves a tie to chance. Settling it by name gives the same answer after a restart. */
  outranks(other: Policy): boolean {
    const lead = Number(this.settings.priority) - Number(other.settings.priority);
    return lead === 0 ? this.name < other.name : lead > 0;
  }
}
