import { Download, Upload } from 'lucide';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { stringifyExactJson } from '#conventions';
import { change, read, request, sessionEnd } from '../../api/client.js';
import { count, plural } from '../../text/format.js';
import { path } from '../../text/url.js';
import { Button, Card, Empty, Notice } from '../../ui/basics.js';
import { FormDialog, openDialog } from '../../ui/dialog.js';
import { type FormValues, Input } from '../../ui/form.js';
import { attempt } from '../../ui/toast.js';

async function exportDefinitions(): Promise<string> {
  const definitions = await read('/definitions');
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([`${stringifyExactJson(definitions, 2)}\n`], { type: 'application/json' }));
  link.download = 'definitions.json';
  link.click();
  URL.revokeObjectURL(link.href);
  return 'Exported definitions.json.';
}

interface Imported {
  counts: Record<string, number>;
  vhosts: string[];
  warnings: string[];
}

const SINGULARS: Record<string, string> = {
  policies: 'policy',
  topic_permissions: 'topic permission',
  vhosts: 'virtual host',
};

function summaryOf(file: File, { counts, vhosts }: Imported): string {
  const parts = Object.entries(counts)
    .filter(([, amount]) => amount > 0)
    .map(
      ([section, amount]) =>
        `${count(amount)} ${amount === 1 ? (SINGULARS[section] ?? section.slice(0, -1)) : section.replace('_', ' ')}`,
    );
  if (parts.length === 0) return `${file.name} defines nothing that the broker knows.`;
  return `Imported ${file.name}: ${parts.join(', ')}${vhosts.length > 0 ? `, into ${vhosts.join(', ')}` : ''}.`;
}

function ImportDialog({ vhost, onResult }: { vhost: string; onResult: (result: Result) => void }): VNode {
  const run = async (values: FormValues): Promise<string> => {
    const file = values.file('file');
    // As bytes, since reading it as text here would hide a wrong encoding from the broker.
    const imported = await change<Imported>('POST', path`/definitions?default_vhost=${vhost}`, file);
    const summary = summaryOf(file, imported);
    onResult({ summary, warnings: imported.warnings });
    // The file may have set the user's own password, and the login page is then all that they see.
    await request('GET', '/whoami').catch(() => undefined);
    if (sessionEnd.value) sessionEnd.set([summary, ...imported.warnings.map(asSentence), sessionEnd.value].join(' '));
    return imported.warnings.length > 0
      ? `Imported, with ${plural(imported.warnings.length, 'warning')}.`
      : 'Imported.';
  };
  return (
    <FormDialog title="Import definitions" verb="Import" run={run}>
      <Input
        label="Definitions file"
        name="file"
        type="file"
        accept=".json"
        required
        hint={`Users, permissions and policies in the file replace those of the same name. Whatever names no virtual host goes into ${vhost}.`}
      />
    </FormDialog>
  );
}

const asSentence = (warning: string): string => `Warning: ${warning}.`;

interface Result {
  summary: string;
  warnings: string[];
}

export function Definitions({ vhost }: { vhost: string }): VNode {
  const [result, setResult] = useState<Result>();
  const askForFile = (): void => openDialog(<ImportDialog vhost={vhost} onResult={setResult} />);
  return (
    <>
      {result && (
        <Notice tone={result.warnings.length > 0 ? 'warn' : 'good'}>
          <strong>{result.summary}</strong>
          {result.warnings.map((warning) => (
            <p key={warning}>{asSentence(warning)}</p>
          ))}
        </Notice>
      )}
      <div class="columns">
        <Card>
          <Empty
            icon={Download}
            title="Export"
            action={<Button onClick={() => attempt(exportDefinitions)}>Download definitions</Button>}
          >
            Virtual hosts, users, permissions, policies and topology in RabbitMQ’s format. It holds password hashes, and
            no messages.
          </Empty>
        </Card>
        <Card>
          <Empty icon={Upload} title="Import" action={<Button onClick={askForFile}>Import a file</Button>}>
            Add what a file from Springhare or RabbitMQ defines. Whatever the file does not mention stays as it is.
          </Empty>
        </Card>
      </div>
    </>
  );
}
