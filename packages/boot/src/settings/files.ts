import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import { messageOf } from '#client';
import { InvalidSettingError } from '../errors.js';
import { type Layer, pairsLayer, type Warn } from './layer.js';
import { parseProperties } from './properties-file.js';
import { parseYaml } from './yaml-file.js';

const MAX_BYTES = 4 << 20;
const FOLDERS = ['', 'config'];
const EXTENSIONS = ['yaml', 'yml', 'properties'];

/** The `application` files in a directory. Names match in any case, as they do on Windows and macOS. */
export class SettingsFiles {
  /** Relative to the directory, weakest first. */
  private readonly names: readonly string[];

  constructor(
    private readonly directory: string,
    private readonly warn: Warn,
  ) {
    this.names = FOLDERS.flatMap((folder) => {
      const present = namesIn(join(directory, folder));
      return EXTENSIONS.flatMap((extension) =>
        present.filter((name) => name.toLowerCase().endsWith(`.${extension}`)).map((name) => join(folder, name)),
      );
    });
  }

  get hasProfiles(): boolean {
    return this.names.some((name) => stemOf(name).startsWith('application-'));
  }

  /** The documents in the files of a profile, or in the common ones. The weakest comes first. */
  async read(profile?: string): Promise<Layer[]> {
    const stem = profile === undefined ? 'application' : `application-${profile.toLowerCase()}`;
    let documents: Layer[] = [];
    for (const name of this.names.filter((each) => stemOf(each) === stem)) {
      const parser = /\.properties$/i.test(name) ? parseProperties : parseYaml;
      const parsed = await parser(readText(join(this.directory, name), name), name, this.warn);
      documents = documents.concat(parsed.map((pairs) => pairsLayer(pairs, name)));
    }
    return documents;
  }
}

function stemOf(name: string): string {
  return parse(name).name.toLowerCase();
}

/** None if there is no such folder. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (cause) {
    if (['ENOENT', 'ENOTDIR'].includes((cause as NodeJS.ErrnoException).code ?? '')) return [];
    throw new InvalidSettingError(`Cannot look for settings files: ${messageOf(cause)}. Set settings.directory.`, {
      cause,
    });
  }
}

function readText(path: string, name: string): string {
  let bytes: Buffer;
  try {
    if (statSync(path).size > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES >> 20} MiB`);
    bytes = readFileSync(path);
  } catch (cause) {
    throw new InvalidSettingError(`Cannot read ${name}: ${messageOf(cause)}.`, { cause });
  }
  // Leniently, since comments come in every encoding. A damaged value is refused when it is read.
  const text = new TextDecoder().decode(bytes);
  if (text.includes('\0')) throw new InvalidSettingError(`${name} is not UTF-8 text. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}
