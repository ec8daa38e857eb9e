import { CircleAlert, CircleCheck, X } from 'lucide';
import type { VNode } from 'preact';
import { onSessionEnd, session } from '../api/client.js';
import { Store, useStore } from '../state/store.js';
import { Button, Icon } from './basics.js';

interface Toast {
  id: number;
  text: string;
  tone: 'good' | 'warn' | 'bad';
}

const toasts = new Store<Toast[]>([]);
onSessionEnd(() => toasts.set([]));
let lastId = 0;

function dismiss(id: number): void {
  toasts.set(toasts.value.filter((shown) => shown.id !== id));
}

/** Good news goes away by itself; bad news stays until it is dismissed. */
export function toast(text: string, tone: Toast['tone'] = 'good'): void {
  if (!session.value) return;
  const id = ++lastId;
  toasts.set([...toasts.value.slice(-2), { id, text, tone }]);
  if (tone === 'good') setTimeout(() => dismiss(id), 4000);
}

/** Runs an action that needs no dialog, and reports how it went. */
export function attempt(action: () => Promise<string>): void {
  action().then(toast, (error: Error) => toast(error.message, 'bad'));
}

export function Toasts(): VNode {
  return (
    <div class="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, text, tone }) => (
        <div key={id} class={`toast tone-${tone}`}>
          <Icon of={tone === 'good' ? CircleCheck : CircleAlert} />
          <span>{text}</span>
          <Button kind="quiet" icon={X} label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
