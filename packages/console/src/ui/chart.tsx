import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Depths, Details, MessageStats } from '../api/types.js';
import { setQuery, useRoute } from '../state/route.js';
import { useStore } from '../state/store.js';
import { theme } from '../state/theme.js';
import { count, rate, time } from '../text/format.js';
import type { Query } from '../text/url.js';
import { Card, type Tone } from './basics.js';
import type { Plot } from './plot.js';

const RANGES = [
  { label: '1 min', age: 60, step: 2 },
  { label: '10 min', age: 600, step: 10 },
  { label: '1 h', age: 3600, step: 60 },
] as const;

function useRange(): (typeof RANGES)[number] {
  const { range } = useRoute().query;
  return RANGES.find(({ age }) => String(age) === range) ?? RANGES[0];
}

/** The parameters that make the API add samples of these kinds, for the range in the address. */
export function useSamples(...kinds: ('msg_rates' | 'lengths' | 'data_rates')[]): Query {
  const { age, step } = useRange();
  return Object.fromEntries(
    kinds.flatMap((kind) => [
      [`${kind}_age`, age],
      [`${kind}_incr`, step],
    ]),
  );
}

export function RangePicker({ longest = 600 }: { longest?: number }): VNode {
  const chosen = useRange();
  return (
    <fieldset class="segments" aria-label="Time range">
      {RANGES.filter(({ age }) => age <= longest).map(({ label, age }) => (
        <button key={age} type="button" aria-pressed={age === chosen.age} onClick={() => setQuery({ range: age })}>
          {label}
        </button>
      ))}
    </fieldset>
  );
}

interface Series {
  label: string;
  tone: Tone;
  details?: Details;
  /** The present value of a depth. Without it, the series is a counter and its rate is drawn. */
  level?: number;
}

function valuesByTime({ details, level }: Series): Map<number, number> {
  const samples = details?.samples ?? [];
  if (level !== undefined) return new Map(samples.map(({ timestamp, sample }) => [timestamp, sample]));
  const rates = new Map<number, number>();
  for (const [index, { sample, timestamp }] of samples.entries()) {
    const older = samples[index + 1];
    if (older) rates.set(timestamp, Math.max(0, ((sample - older.sample) * 1000) / (timestamp - older.timestamp)));
  }
  return rates;
}

interface ChartProps {
  title: string;
  series: Series[];
  actions?: VNode;
  format?: (value: number) => string;
}

export function Chart({ title, series, actions, format = rate }: ChartProps): VNode {
  const host = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<Plot>();
  const [pointedAt, setPointedAt] = useState<number>();
  const { age, step } = useRange();
  const currentTheme = useStore(theme);
  const values = series.map(valuesByTime);

  useEffect(() => {
    const tones = series.map(({ tone }) => tone);
    const created = import('./plot.js').then(({ Plot }) => host.current && new Plot(host.current, tones, setPointedAt));
    void created.then((ready) => setPlot(ready ?? undefined));
    return () => void created.then((ready) => ready?.destroy());
  }, []);
  useEffect(() => plot?.draw(values, (age - step) * 1000), [plot, series, age, currentTheme]);

  return (
    <Card title={title} actions={pointedAt ? <span class="muted">at {time(pointedAt)}</span> : actions}>
      <dl class="legend">
        {series.map(({ label, tone, details, level }, index) => (
          <div key={label}>
            <dt class={`marked tone-${tone}`}>{label}</dt>
            <dd>{format((pointedAt ? values[index]?.get(pointedAt) : (level ?? details?.rate)) ?? 0)}</dd>
          </div>
        ))}
      </dl>
      <div class="plot" ref={host} role="img" aria-label={`${title} over time`} />
    </Card>
  );
}

export function RateChart({ of = {}, actions }: { of?: MessageStats; actions?: VNode }): VNode {
  const series: Series[] = [
    { label: 'Published', tone: 'exchange', details: of.publish_details },
    { label: 'Delivered', tone: 'queue', details: of.deliver_get_details },
    { label: 'Acked', tone: 'consumer', details: of.ack_details },
    { label: 'Redelivered', tone: 'plain', details: of.redeliver_details },
  ];
  return <Chart title="Message rates" series={series} actions={actions} />;
}

export function DepthChart({ of = {}, actions }: { of?: Depths; actions?: VNode }): VNode {
  const series: Series[] = [
    { label: 'Ready', tone: 'queue', details: of.messages_ready_details, level: of.messages_ready ?? 0 },
    {
      label: 'Unacked',
      tone: 'consumer',
      details: of.messages_unacknowledged_details,
      level: of.messages_unacknowledged ?? 0,
    },
  ];
  return <Chart title="Queued messages" series={series} actions={actions} format={count} />;
}
