import { type ComponentChildren, Fragment, type VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { Store, useStore } from '../state/store.js';
import { Notice, type Parent } from './basics.js';
import { type FormValues, useSubmit } from './form.js';
import { toast } from './toast.js';

const shown = new Store<{ id: number; content: VNode } | null>(null);
let lastId = 0;

export function openDialog(content: VNode): void {
  shown.set({ id: ++lastId, content });
}

export function closeDialog(): void {
  // Closing, unlike removing, gives the focus back to where it was.
  document.querySelector('dialog')?.close();
  shown.set(null);
}

export function DialogHost(): VNode {
  const dialog = useStore(shown);
  useEffect(() => {
    addEventListener('hashchange', closeDialog);
    return () => {
      removeEventListener('hashchange', closeDialog);
      closeDialog();
    };
  }, []);
  return <Fragment key={dialog?.id}>{dialog?.content}</Fragment>;
}

export function Dialog({ label, kind, children }: Parent & { label: string; kind?: 'palette' }): VNode {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => element.current?.showModal(), []);
  const onCancel = (event: Event): void => {
    // A file picker's own cancel event bubbles up to here.
    if (event.target === element.current) closeDialog();
  };
  return (
    <dialog ref={element} class={kind} aria-label={label} onCancel={onCancel}>
      {children}
    </dialog>
  );
}

/** It may be the second half of the double click that opened the dialog, or that brought up a question in it. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault();
}

interface FormDialogProps extends Parent {
  title: string;
  verb: string;
  danger?: boolean;
  /** It cannot be submitted yet. */
  disabled?: boolean;
  /** The label of the way out. */
  leave?: string;
  /** Resolves to what to tell the user, or to nothing if the dialog is to stay open. It also does if this throws. */
  run: (values: FormValues) => Promise<string | undefined>;
}

export function FormDialog({ title, verb, danger, disabled, leave, run, children }: FormDialogProps): VNode {
  const id = useRef(lastId).current;
  const { onSubmit, busy, error } = useSubmit(async (values) => {
    const dismissed = (): boolean => shown.value?.id !== id;
    try {
      const outcome = await run(values);
      if (outcome === undefined) return;
      toast(outcome);
      if (!dismissed()) closeDialog();
    } catch (failure) {
      if (!dismissed()) throw failure;
      toast((failure as Error).message, 'bad');
    }
  });
  return (
    <Dialog label={title}>
      <form onSubmit={onSubmit}>
        <h2>{title}</h2>
        {children}
        {error && <Notice tone="bad">{error}</Notice>}
        <footer>
          <button type="button" class="button" onClick={closeDialog}>
            {leave ?? (danger ? 'Go back' : 'Cancel')}
          </button>
          <button
            type="submit"
            class={`button primary ${danger ? 'danger' : ''}`}
            aria-busy={busy}
            disabled={disabled}
            onClick={ignoreSecondClick}
          >
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

/** Asks before something is destroyed. The focus starts on the way out. */
export function confirmFirst(question: {
  title: string;
  verb: string;
  effect: ComponentChildren;
  run: () => Promise<string>;
}): void {
  openDialog(
    <FormDialog danger title={question.title} verb={question.verb} run={question.run}>
      <p class="muted">{question.effect}</p>
    </FormDialog>,
  );
}
