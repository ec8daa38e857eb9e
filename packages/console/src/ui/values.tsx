import type { ComponentChildren, VNode } from 'preact';
import type { Declared, Details } from '../api/types.js';
import { exchangeHref, queueHref } from '../state/route.js';
import type { Fields } from '../text/fields.js';
import { count, exchangeName, fieldValue, rate } from '../text/format.js';
import { visible } from '../text/names.js';
import { Badge, type Tone } from './basics.js';

export function Count({ of }: { of?: number }): VNode {
  return <span class={of ? undefined : 'faint'}>{count(of)}</span>;
}

export function Rate({ of }: { of?: Details }): VNode {
  return <span class={of?.rate ? undefined : 'faint'}>{rate(of?.rate)}</span>;
}

export function RoutingKey({ of }: { of: string }): VNode {
  return of ? <code>{visible(of)}</code> : <span class="faint">no key</span>;
}

export function State({ of = 'running' }: { of?: string }): VNode {
  return <Badge tone={of === 'running' || of === 'idle' ? 'good' : 'warn'}>{of}</Badge>;
}

export function NameLink({ kind, vhost, name }: { kind: 'queue' | 'exchange'; vhost: string; name: string }): VNode {
  return (
    <a class={`name marked tone-${kind}`} href={(kind === 'queue' ? queueHref : exchangeHref)(vhost, name)}>
      {kind === 'queue' ? visible(name) : exchangeName(name)}
    </a>
  );
}

const ARGUMENT_LABELS = new Map([
  ['x-message-ttl', 'TTL'],
  ['x-expires', 'expires'],
  ['x-max-length', 'max length'],
  ['x-max-length-bytes', 'max bytes'],
  ['x-dead-letter-exchange', 'dead-letters'],
  ['x-max-priority', 'priority'],
  ['x-single-active-consumer', 'single active'],
  ['alternate-exchange', 'alternate'],
]);

export function Features({ of }: { of: Declared }): VNode {
  return (
    <span class="badges">
      {of.durable && <Badge>durable</Badge>}
      {of.exclusive && <Badge>exclusive</Badge>}
      {of.auto_delete && <Badge>auto-delete</Badge>}
      {of.internal && <Badge>internal</Badge>}
      {Object.entries(of.arguments ?? {})
        .filter(([name]) => ARGUMENT_LABELS.has(name))
        .map(([name, value]) => (
          <Badge key={name} title={`${name} = ${fieldValue(value)}`}>
            {ARGUMENT_LABELS.get(name)}
          </Badge>
        ))}
      {of.policy && <Badge tone="consumer">policy: {of.policy}</Badge>}
    </span>
  );
}

/** Labelled values. Rows without a value are left out. */
export function Facts({ rows }: { rows: [string, ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {rows
        .filter(([, value]) => value !== undefined && value !== null)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function FieldList({ of }: { of?: Fields }): VNode {
  const entries = Object.entries(of ?? {});
  if (entries.length === 0) return <span class="faint">none</span>;
  return (
    <ul class="field-list">
      {entries.map(([name, value]) => (
        <li key={name}>
          <span class="muted">{name}</span> {fieldValue(value)}
        </li>
      ))}
    </ul>
  );
}

export function Stat({
  label,
  value,
  tone = 'plain',
  to,
}: {
  label: string;
  value: string;
  tone?: Tone;
  to: string;
}): VNode {
  return (
    <a class={`stat tone-${tone}`} href={to}>
      <span>{label}</span>
      <strong>{value}</strong>
    </a>
  );
}
