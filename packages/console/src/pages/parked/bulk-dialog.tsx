import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { read } from '../../api/client.js';
import { count, plural, time } from '../../text/format.js';
import { useCount } from '../../ui/counted-dialog.js';
import { FormDialog } from '../../ui/dialog.js';
import { type FormValues, Input } from '../../ui/form.js';
import { type Action, act, type Group, type Groups } from './api.js';

const EFFECTS = {
  replay:
    'Each goes back to the queue that it failed on, or to its exchange if it is undelivered. Those that fail again are parked again.',
  discard: 'They will be gone for good.',
};

const ASK_AGAIN_AFTER = 200;

/** On RabbitMQ the question may start a new reading of the queue. */
async function countedGroups(url: string, signal: AbortSignal): Promise<Groups> {
  for (;;) {
    const groups = await read<Groups>(`${url}/groups`);
    if (groups.reading?.state !== 'running' || signal.aborted) return groups;
    await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_AFTER));
  }
}

/** Replays or discards a group, or else all of a queue. Leaving the dialog stops it. */
export function BulkDialog({ url, action, group }: { url: string; action: Action; group?: Group }): VNode {
  const [stop] = useState(() => new AbortController());
  const [groups, , meanwhile] = useCount(() => countedGroups(url, stop.signal));
  const [done, setDone] = useState<number>();
  useEffect(() => () => stop.abort(), []);
  const limit = (group ? groups?.groups.find(({ id }) => id === group.id)?.count : groups?.total) ?? 0;
  const verb = action === 'replay' ? 'Replay' : 'Discard';
  const [hasRun, setHasRun] = useState(false);
  const run = (values: FormValues): Promise<string> => {
    const rate = Number(values.text('rate')) || undefined;
    const choice = { ...(group ? { group: group.id } : { all: true as const }), limit, mark: groups?.mark, rate };
    setDone(0);
    // What was counted no longer holds after a run, even one that has failed.
    setHasRun(true);
    return act(url, action, choice, { signal: stop.signal, onProgress: setDone }).finally(() => setDone(undefined));
  };
  return (
    <FormDialog
      title={`${verb} ${groups ? plural(limit, 'message') : 'messages'}?`}
      verb={verb}
      danger={action === 'discard'}
      disabled={limit === 0 || hasRun}
      leave={done !== undefined ? 'Stop' : hasRun ? 'Close' : undefined}
      run={run}
    >
      {meanwhile}
      {group && <p class="error">{group.error || 'No error was recorded'}</p>}
      <p class="muted">
        {EFFECTS[action]} Any that are parked after {groups?.reading?.at ? time(groups.reading.at) : 'this moment'}{' '}
        stay.
      </p>
      <Input
        label="Messages a second"
        name="rate"
        type="number"
        min={0.01}
        step="any"
        placeholder="As fast as possible"
        disabled={hasRun}
      />
      {done !== undefined && (
        <label class="progress">
          <progress value={done} max={limit} />
          {count(done)} of {count(limit)}. Leaving this page stops it, and loses nothing.
        </label>
      )}
    </FormDialog>
  );
}
