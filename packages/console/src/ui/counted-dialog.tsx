import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Notice } from './basics.js';
import { FormDialog, openDialog } from './dialog.js';
import { Checkbox, type FormValues } from './form.js';

export interface CountedQuestion<Count> {
  title: string;
  verb: string;
  /** Asks the broker, since what the page shows may be old. */
  count: () => Promise<Count>;
  effect: (count: Count) => ComponentChildren;
  /** For an action that takes all there is: how much that is. It is counted again before it runs. */
  size?: (count: Count) => number;
  run: (count: Count) => Promise<string>;
}

/** Asks the broker once, when the component appears. */
export function useCount<Count>(
  count: () => Promise<Count>,
): [Count | undefined, (count: Count) => void, VNode | null] {
  const [counted, setCounted] = useState<Count>();
  const [error, setError] = useState<string>();
  useEffect(() => void count().then(setCounted, ({ message }: Error) => setError(message)), []);
  const meanwhile = error ? <Notice tone="bad">{error}</Notice> : <p class="muted">Counting…</p>;
  return [counted, setCounted, counted === undefined ? meanwhile : null];
}

function CountedDialog<Count>({ title, verb, count, effect, size, run }: CountedQuestion<Count>): VNode {
  const [counted, setCounted, meanwhile] = useCount(count);
  const [hasGrown, setGrown] = useState(false);
  const confirm = async (values: FormValues): Promise<string | undefined> => {
    if (!size || values.checked('more')) return run(counted as Count);
    const now = await count();
    if (size(now) <= size(counted as Count)) return run(now);
    setCounted(now);
    setGrown(true);
    return undefined;
  };
  return (
    <FormDialog danger title={title} verb={verb} disabled={counted === undefined} run={confirm}>
      {meanwhile ?? <p class="muted">{effect(counted as Count)}</p>}
      {hasGrown && (
        <>
          <Notice tone="warn">
            More has arrived since you were asked, so nothing was done. This is the new count.
          </Notice>
          <Checkbox name="more" label="Also whatever arrives from now on" />
        </>
      )}
    </FormDialog>
  );
}

/** Asks before messages are destroyed, with their number at this moment. */
export function confirmCounted<Count>(question: CountedQuestion<Count>): void {
  openDialog(<CountedDialog {...question} />);
}
