import type * as Yaml from 'yaml';
import { InvalidSettingError } from '../errors.js';
import { flatten, MAX_DEPTH, type Pair, type Warn } from './layer.js';
import { hasOddSpaces, trimmedPasswordNotice } from './odd-spaces.js';
import { tidyLayout } from './yaml-layout.js';

type Refuse = (offset: number | undefined, cause: string) => never;

const MAX_ALIASES = 1000;
const OPENS_LEVEL = new Set<string | null>(['seq-item-ind', 'explicit-key-ind', 'map-value-ind']);
const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|merge)$/;
const KEY_AND_VALUE = 'settings are written as `key: value`, with a space after the colon';
const INDENT = `check the indentation here and on the line before; ${KEY_AND_VALUE}, and a value with ": " needs quotes`;

/** The parser's own messages may quote the file, and so a password. */
const CAUSES: Partial<Record<Yaml.ErrorCode, string>> = {
  BAD_ALIAS: 'a value that starts with * or & needs quotes',
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape, so use single quotes',
  BAD_INDENT: 'check the indentation, and that every [ and { is closed',
  BAD_SCALAR_START:
    "a value that starts with @, `, % or a comma needs quotes, and Maven's filtering of @tokens@ does not run here",
  BLOCK_AS_IMPLICIT_KEY: INDENT,
  MISSING_CHAR: `a quote or a bracket is not closed, or a colon is missing; ${KEY_AND_VALUE}`,
  MULTILINE_IMPLICIT_KEY: INDENT,
  RESOURCE_EXHAUSTION: `settings nest more than ${MAX_DEPTH} deep`,
  TAB_AS_INDENT: 'it is indented with tabs, and YAML takes only spaces',
  TAG_RESOLVE_FAILED: 'a value that starts with ! needs quotes',
};
const OTHER_CAUSE = 'check the indentation, and put quotes around a value that starts with a sign such as |, > or [';

/** The documents in a YAML file, first to last. */
export async function parseYaml(written: string, name: string, warn: Warn): Promise<Pair[][]> {
  const yaml = await import('yaml');
  let text = written;
  let documents = hasOddSpaces(text) ? undefined : parseDocuments(yaml, text, name);
  // Tidying goes by the look of a line, so a file that is right as it stands is spared it.
  if (!documents || documents.some((document) => errorIn(document, text))) {
    text = tidyLayout(yaml, written, (index) => warn(trimmedPasswordNotice(name, index)));
    documents = parseDocuments(yaml, text, name);
  }
  const refuse: Refuse = (offset, cause) => {
    const line = text.slice(0, offset ?? 0).split('\n').length;
    throw new InvalidSettingError(`${name}, line ${line}, is not valid YAML: ${cause}.`);
  };
  return documents.map((document) => {
    const error = errorIn(document, text);
    if (error) refuse(error.pos[0], CAUSES[error.code] ?? OTHER_CAUSE);
    checkNodes(yaml, document, refuse);
    const start = document.contents?.range[0];
    let tree: unknown;
    try {
      tree = document.toJS({ maxAliasCount: MAX_ALIASES }) || {};
    } catch {
      refuse(start, `its aliases are used more than ${MAX_ALIASES} times, or << merges what is no mapping`);
    }
    if (typeof tree !== 'object' || Array.isArray(tree)) refuse(start, KEY_AND_VALUE);
    return [...flatten(tree, name)];
  });
}

function parseDocuments(yaml: typeof Yaml, text: string, name: string): Yaml.Document.Parsed[] {
  refuseExcess(yaml, text, name);
  return yaml.parseAllDocuments(text, {
    // Keeps every scalar as its text, so that `password: 0123` is not the number 123.
    schema: 'failsafe',
    merge: true,
    prettyErrors: false,
    // Its warnings quote the file, and its search for repeated keys takes quadratic time.
    logLevel: 'error',
    uniqueKeys: false,
  });
}

/** Before parsing, which would take long to find the same. */
function refuseExcess({ CST, Lexer }: typeof Yaml, text: string, name: string): void {
  let depth = 0;
  let openedOnLine = 0;
  let aliases = 0;
  let isText = false;
  for (const token of new Lexer().lex(text)) {
    const type: string | null = isText ? null : CST.tokenType(token);
    isText = type === 'scalar';
    if (type === 'flow-seq-start' || type === 'flow-map-start') depth++;
    else if (type === 'flow-seq-end' || type === 'flow-map-end') depth--;
    else if (type === 'newline') openedOnLine = 0;
    else if (depth === 0 && OPENS_LEVEL.has(type)) openedOnLine++;
    if (depth + openedOnLine > MAX_DEPTH)
      throw new InvalidSettingError(`In ${name}, settings nest more than ${MAX_DEPTH} deep.`);
    if (type === 'alias' && ++aliases > MAX_ALIASES)
      throw new InvalidSettingError(`${name} has more than ${MAX_ALIASES} aliases.`);
  }
}

/** Passes over errors beside which the parser gives the right value. Maven's token is refused if it is needed. */
function errorIn({ errors }: Yaml.Document, text: string): Yaml.YAMLError | undefined {
  return errors.find(({ code, message, pos: [start] }) => {
    const isMavenToken = code === 'BAD_SCALAR_START' && /^@[\w.-]+@/.test(text.slice(start, start + 256));
    const isCloseComment = message.startsWith('Comments must be separated') && /["'\]}]/.test(text.charAt(start - 1));
    return !isMavenToken && !isCloseComment;
  });
}

/** Refuses what is valid YAML and would lose a value, and makes `null` empty. */
function checkNodes({ isScalar, visit }: typeof Yaml, document: Yaml.Document, refuse: Refuse): void {
  const anchors = new Set<string | undefined>();
  visit(document, {
    Alias(_, alias) {
      if (!anchors.has(alias.source)) refuse(alias.range?.[0], 'a value that starts with * needs quotes');
    },
    Seq(_, list) {
      anchors.add(list.anchor);
    },
    Map(_, map) {
      anchors.add(map.anchor);
      const keys = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (keys.has(key.value)) refuse(key.range?.[0], 'its key is set twice');
        keys.add(key.value);
      }
    },
    Scalar(place, scalar) {
      anchors.add(scalar.anchor);
      const start = scalar.range?.[0];
      if (scalar.tag && !STANDARD_TAG.test(scalar.tag)) refuse(start, 'a value that starts with ! needs quotes');
      if (scalar.type !== 'PLAIN') return;
      if (scalar.anchor && scalar.value === '') refuse(start, 'a value that starts with & needs quotes');
      if (place !== 'key' && /^(~|null|Null|NULL)$/.test(String(scalar.value))) scalar.value = '';
    },
  });
}
