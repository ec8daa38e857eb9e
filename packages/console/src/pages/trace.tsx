import { CircleCheck, Clock, Route, Unlink } from 'lucide';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { SLOWLY, usePoll } from '../api/poll.js';
import type { Trace, TraceStep } from '../api/types.js';
import { GraphView } from '../graph/graph-view.js';
import { traceGraph, WHEN_FULL } from '../graph/model.js';
import { setQuery, useRoute } from '../state/route.js';
import { type Fields, parseFields } from '../text/fields.js';
import { count, duration, exchangeName, exchangeType, plural } from '../text/format.js';
import { path } from '../text/url.js';
import { Badge, Card, Empty, Loaded, Notice, Page } from '../ui/basics.js';
import { FieldsInput, FormValues, Input, NameInput } from '../ui/form.js';
import { TYPING_PAUSE } from '../ui/list.js';
import { Table } from '../ui/table.js';
import { FieldList, NameLink, RoutingKey } from '../ui/values.js';
import { bindingKey } from './bindings.js';

const NAMED_QUEUES = 5;

function Step({ vhost, step }: { vhost: string; step: TraceStep }): VNode {
  const { exchange, type, via, from, bindings, total_bindings } = step;
  const arrival = { publish: 'Published here', binding: `Bound to ${from}`, alternate: `The alternate of ${from}` }[
    via
  ];
  const listed = bindings.length < total_bindings ? `${count(bindings.length)} of ` : '';
  return (
    <Card
      title={
        <>
          {exchangeName(exchange)} <Badge tone="exchange">{exchangeType(type)}</Badge>
        </>
      }
      actions={
        <span class="muted">
          {arrival} · {listed}
          {plural(total_bindings, 'binding')}
        </span>
      }
    >
      {bindings.length > 0 && (
        <Table
          rows={bindings}
          rowKey={bindingKey}
          columns={[
            {
              title: 'To',
              cell: (row) => <NameLink kind={row.destination_type} vhost={vhost} name={row.destination} />,
            },
            {
              title: 'Binding',
              cell: (row) =>
                type === 'headers' ? <FieldList of={row.arguments} /> : <RoutingKey of={row.routing_key} />,
            },
            {
              title: 'Result',
              cell: (row) => (
                <Badge tone={row.matched ? 'good' : 'plain'}>{row.matched ? 'matches' : 'no match'}</Badge>
              ),
            },
            { title: 'Why', minor: true, cell: (row) => <span class="muted">{row.reason}</span> },
          ]}
        />
      )}
    </Card>
  );
}

function Result({ vhost, trace }: { vhost: string; trace: Trace }): VNode {
  const { routed, queues, reason, steps, full, delay, delay_ignored } = trace;
  return (
    <>
      <Notice tone={routed ? 'good' : 'warn'} icon={routed ? CircleCheck : Unlink}>
        <strong>It would reach {routed ? `${plural(queues.length, 'queue')}:` : 'no queue.'}</strong>{' '}
        {routed ? queues.slice(0, NAMED_QUEUES).join(', ') : reason}
        {queues.length > NAMED_QUEUES && ` and ${count(queues.length - NAMED_QUEUES)} more`}
      </Notice>
      {full.slice(0, NAMED_QUEUES).map(({ name, outcome }) => (
        <Notice key={name} tone="warn">
          {name} {WHEN_FULL[outcome]}.
        </Notice>
      ))}
      {delay > 0 && (
        <Notice tone="warn" icon={Clock}>
          It would first wait {duration(delay)}, and then take the bindings of that moment.
        </Notice>
      )}
      {delay_ignored && (
        <Notice tone="warn" icon={Clock}>
          It passes no delayed exchange, so the broker ignores <code>x-delay</code>. Only a Springhare application would
          delay it.
        </Notice>
      )}
      {steps.length > 0 && (
        <Card>
          <GraphView graph={traceGraph(vhost, trace)} />
        </Card>
      )}
      {steps.map((step) => (
        <Step key={step.exchange} vhost={vhost} step={step} />
      ))}
    </>
  );
}

function Answer({
  vhost,
  exchange,
  body,
}: {
  vhost: string;
  exchange: string;
  body: { routing_key: string; headers: Fields };
}): VNode {
  const polled = usePoll<Trace>(path`/springhare/trace/${vhost}/${exchange || 'amq.default'}`, { body, every: SLOWLY });
  if (polled.error?.status === 404) return <Notice tone="warn">There is no exchange named “{exchange}”.</Notice>;
  return <Loaded from={polled}>{(trace) => <Result vhost={vhost} trace={trace} />}</Loaded>;
}

function TraceForm({ vhost }: { vhost: string }): VNode {
  const { exchange, key, headers } = useRoute().query;
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const share = (form: HTMLFormElement): void => {
    const values = new FormValues(new FormData(form));
    const query = { exchange: values.text('exchange'), key: values.text('key'), headers: values.text('Headers') };
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setQuery(query), TYPING_PAUSE);
  };
  return (
    <form
      class="card trace-form"
      onInput={(event) => share(event.currentTarget)}
      onSubmit={(event) => event.preventDefault()}
    >
      <NameInput
        kind="exchange"
        vhost={vhost}
        label="Exchange"
        name="exchange"
        initial={exchange}
        placeholder="(default)"
      />
      <Input label="Routing key" name="key" defaultValue={key} placeholder="order.placed" />
      <FieldsInput label="Headers" initial={headers} rows={1} />
    </form>
  );
}

function Outcome({ vhost }: { vhost: string }): VNode {
  const { exchange = '', key = '', headers = '' } = useRoute().query;
  if (!exchange && !key)
    return (
      <Card>
        <Empty icon={Route} title="Type an exchange and a routing key">
          You will see every binding that the message would be tried against, and why each one matches or does not.
        </Empty>
      </Card>
    );
  try {
    return (
      <Answer vhost={vhost} exchange={exchange} body={{ routing_key: key, headers: parseFields(headers, 'Headers') }} />
    );
  } catch (error) {
    return <Notice tone="warn">{(error as Error).message}</Notice>;
  }
}

export function TracePage({ vhost }: { vhost: string }): VNode {
  // Typing changes the address silently; following a link fires this event, and the form starts over from it.
  const [visit, setVisit] = useState(0);
  useEffect(() => {
    const restart = (): void => setVisit((previous) => previous + 1);
    addEventListener('hashchange', restart);
    return () => removeEventListener('hashchange', restart);
  }, []);
  return (
    <Page title="Where would this go?" lead="Follow a message through the bindings without publishing it.">
      <TraceForm key={visit} vhost={vhost} />
      <Outcome vhost={vhost} />
    </Page>
  );
}
