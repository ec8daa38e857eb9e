import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { stringifyExactJson } from '#conventions';
import { type ApiError, change, find } from '../../api/client.js';
import { Notice } from '../../ui/basics.js';
import { FormDialog } from '../../ui/dialog.js';
import { Checkbox, type FormValues } from '../../ui/form.js';
import { toast } from '../../ui/toast.js';

export interface Editing<T> {
  pathOf: (record: T) => string;
  nameOf: (record: T) => string;
  /** The inputs of the dialog; `record` is missing for a new one. */
  form: (record?: T) => VNode;
  read: (values: FormValues, record?: T) => T;
  /** What saving it would destroy, if anything. The user is then asked first. */
  harmOf?: (record: T) => Promise<string | undefined>;
  /** What the user should know once it is saved. */
  warningOf?: (record: T) => string | undefined;
}

type EditorProps<T> = Editing<T> & { noun: string; record: T | undefined };

function editedFields<T extends object>(given: T, before: T): Partial<T> {
  const isEdited = ([key, value]: [string, unknown]): boolean =>
    stringifyExactJson([value]) !== stringifyExactJson([before[key as keyof T]]);
  return Object.fromEntries(Object.entries(given).filter(isEdited)) as Partial<T>;
}

export function Editor<T extends object>({
  noun,
  record,
  pathOf,
  nameOf,
  form,
  read,
  harmOf,
  warningOf,
}: EditorProps<T>): VNode {
  const [harm, setHarm] = useState<string>();
  const save = async (values: FormValues): Promise<string | undefined> => {
    const given = read(values, record);
    const it = `The ${noun} ${nameOf(given)}`;
    const conflict = new Error(
      record ? `${it} has been deleted meanwhile.` : `${it} exists already. Edit it from the list.`,
    );
    // A PUT replaces everything, and somebody else may have changed the rest since the form was opened.
    const current = record && (await find<T>(pathOf(record)));
    if (record && !current) throw conflict;
    const saved = record && current ? withEdits(current, editedFields(given, record)) : given;
    const harmNow = await harmOf?.(saved);
    if (harmNow !== undefined && !values.checked('harm')) return void setHarm(harmNow);
    await change('PUT', pathOf(saved), saved, { [record ? 'if-match' : 'if-none-match']: '*' }).catch(
      (error: ApiError) => Promise.reject(error.status === 412 ? conflict : error),
    );
    const warning = warningOf?.(saved);
    if (warning) toast(warning, 'warn');
    return `Saved ${noun} ${nameOf(saved)}.`;
  };
  return (
    <FormDialog title={record ? `Edit ${noun} ${nameOf(record)}` : `New ${noun}`} verb="Save" run={save}>
      {/* An answer holds only for what was asked. */}
      <div class="stack" onInput={() => setHarm(undefined)}>
        {form(record)}
      </div>
      {harm && <Notice tone="bad">Not saved. {harm}</Notice>}
      {harm && <Checkbox name="harm" label="Save it and destroy them" />}
    </FormDialog>
  );
}

/** A new password takes the place of the old one's hash. The broker's own figures and limits are not ours to send. */
function withEdits<T extends object>(current: T, edits: Partial<T>): T {
  const { limits: _limits, metadata: _metadata, ...settings } = current as Record<string, unknown>;
  return { ...settings, ...('password' in edits && { password_hash: undefined }), ...edits } as T;
}
