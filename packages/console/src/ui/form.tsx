import type { InputHTMLAttributes, TargetedSubmitEvent, VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { useNames } from '../api/names.js';
import { type Fields, parseFields } from '../text/fields.js';
import type { Parent } from './basics.js';

export class FormValues {
  constructor(private readonly data: FormData) {}

  text(name: string): string {
    return String(this.data.get(name) ?? '');
  }

  checked(name: string): boolean {
    return this.data.has(name);
  }

  file(name: string): File {
    return this.data.get(name) as File;
  }

  /** The value of a `FieldsInput`, which is named by its label. */
  fields(label: string): Fields {
    return parseFields(this.text(label), label);
  }
}

interface Submission {
  onSubmit: (event: TargetedSubmitEvent<HTMLFormElement>) => void;
  busy: boolean;
  error?: string;
}

export function useSubmit(run: (values: FormValues) => Promise<void>): Submission {
  const [state, setState] = useState<Omit<Submission, 'onSubmit'>>({ busy: false });
  return {
    ...state,
    onSubmit: (event) => {
      event.preventDefault();
      if (state.busy) return;
      setState({ busy: true });
      run(new FormValues(new FormData(event.currentTarget))).then(
        () => setState({ busy: false }),
        (error: Error) => setState({ busy: false, error: error.message }),
      );
    },
  };
}

interface Labelled {
  label: string;
  hint?: string;
}

function Field({ id, label, hint, children }: Labelled & Parent & { id: string }): VNode {
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children}
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Input({ label, hint, ...rest }: Labelled & InputHTMLAttributes<HTMLInputElement>): VNode {
  const id = useId();
  return (
    <Field id={id} label={label} hint={hint}>
      <input id={id} autocomplete="off" autocapitalize="off" spellcheck={false} {...rest} />
    </Field>
  );
}

interface SelectProps extends Labelled {
  name: string;
  /** Values, or pairs of value and label. */
  options: (string | [string, string])[];
  initial?: string;
  onChange?: (value: string) => void;
}

export function Select({ label, hint, name, options, initial, onChange }: SelectProps): VNode {
  const id = useId();
  const pairs = options.map((option) => (typeof option === 'string' ? [option, option] : option));
  const [chosen, setChosen] = useState(initial);
  const choose = (value: string): void => {
    setChosen(value);
    onChange?.(value);
  };
  return (
    <Field id={id} label={label} hint={hint}>
      <select
        id={id}
        name={name}
        value={chosen ?? pairs[0]?.[0]}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        {pairs.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function Checkbox({ label, name, initial }: { label: string; name: string; initial?: boolean }): VNode {
  return (
    <label class="checkbox">
      <input type="checkbox" name={name} defaultChecked={initial} /> {label}
    </label>
  );
}

interface TextAreaProps extends Labelled {
  initial?: string;
  placeholder?: string;
  rows?: number;
  /** Lines that one click adds, by label. */
  presets?: Record<string, string>;
}

export function TextArea({ label, hint, initial, placeholder, rows = 2, presets }: TextAreaProps): VNode {
  const id = useId();
  const area = useRef<HTMLTextAreaElement>(null);
  const add = (line: string): void => {
    const element = area.current as HTMLTextAreaElement;
    element.value = `${element.value.trim()}\n${line}`.trimStart();
    element.focus();
    element.setSelectionRange(element.value.lastIndexOf('= ') + 2, element.value.length);
  };
  return (
    <Field id={id} label={label} hint={hint}>
      <textarea
        id={id}
        ref={area}
        name={label}
        rows={rows}
        defaultValue={initial}
        placeholder={placeholder}
        spellcheck={false}
      />
      {presets && (
        <div class="badges">
          {Object.entries(presets).map(([text, line]) => (
            <button key={text} type="button" class="badge tone-plain" onClick={() => add(line)}>
              + {text}
            </button>
          ))}
        </div>
      )}
    </Field>
  );
}

export function FieldsInput(props: TextAreaProps): VNode {
  return <TextArea placeholder="name = value" {...props} />;
}

interface NameInputProps extends Labelled {
  kind: 'queue' | 'exchange';
  vhost: string;
  name: string;
  initial?: string;
  placeholder?: string;
  required?: boolean;
}

export function NameInput({ kind, vhost, initial = '', ...rest }: NameInputProps): VNode {
  const list = useId();
  const [text, setText] = useState(initial);
  const { names } = useNames(kind, vhost, text, 30);
  return (
    <>
      <Input {...rest} list={list} value={text} onInput={(event) => setText(event.currentTarget.value)} />
      <datalist id={list}>
        {names.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
