import { Download, Upload } from 'lucide';
import type { VNode } from 'preact';
import { parseExactJson, stringifyExactJson } from '#conventions';
import { change, request } from '../../api/client.js';
import { Button, Card, Empty } from '../../ui/basics.js';
import { FormDialog, openDialog } from '../../ui/dialog.js';
import { type FormValues, Input } from '../../ui/form.js';
import { attempt, toast } from '../../ui/toast.js';

async function exportDefinitions(): Promise<string> {
  const definitions = parseExactJson(await (await request('GET', '/definitions')).text());
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([`${stringifyExactJson(definitions, 2)}\n`], { type: 'application/json' }));
  link.download = 'definitions.json';
  link.click();
  URL.revokeObjectURL(link.href);
  return 'Exported definitions.json.';
}

async function importDefinitions(values: FormValues): Promise<string> {
  const file = values.file('file');
  // As bytes, since reading it as text here would hide a wrong encoding from the broker.
  const { warnings } = await change<{ warnings: string[] }>('POST', '/definitions', file);
  if (warnings.length > 0) toast(warnings.map((warning) => `Warning: ${warning}.`).join(' '), 'bad');
  return `Imported ${file.name}.`;
}

function askForFile(): void {
  openDialog(
    <FormDialog title="Import definitions" verb="Import" run={importDefinitions}>
      <Input
        label="Definitions file"
        name="file"
        type="file"
        accept=".json"
        required
        hint="Users, permissions and policies in the file replace those of the same name."
      />
    </FormDialog>,
  );
}

export function Definitions(): VNode {
  return (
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
  );
}
