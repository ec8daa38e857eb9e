import type { Ledger } from './play/ledger.js';
import { inWords } from './situation/situation.js';

const MOST_IDS = 12;
const MOST_HISTORIES = 3;
const MOST_LINES = 40;

const indent = (lines: string[]) => lines.map((line) => `  ${line}`);

function shortened(lines: string[]): string[] {
  if (lines.length <= MOST_LINES) return lines;
  return [...lines.slice(0, MOST_LINES / 2), `… ${lines.length - MOST_LINES} more`, ...lines.slice(-MOST_LINES / 2)];
}

const entryLine = ({ at, text }) => `${String(at).padStart(9)} ms  ${text}`;

/** Everything that happened, in order. */
export function wholeJournal({ journal }: Ledger): string {
  return journal
    .map((entry) => `${entryLine(entry)}${entry.ids?.length ? `  #${entry.ids.join(' #')}` : ''}`)
    .join('\n');
}

export function report(situation, { faults, journal, accounts }: Ledger): string {
  const found = [...faults.values()];
  const broken = [...new Set(found.map(({ line }) => line))].sort();
  const faultLine = ({ line, text, ids }) => {
    const some = [...ids].slice(0, MOST_IDS).map((id) => `#${id}`);
    return `${line}: ${text}${ids.size > 0 ? `: ${some.join(' ')}${ids.size > MOST_IDS ? ` (${ids.size} in all)` : ''}` : ''}`;
  };
  const offenders = [...new Set(found.flatMap(({ ids }) => [...ids].slice(0, 2)))].slice(0, MOST_HISTORIES);
  const history = (id) => [
    `Message #${id}, which ${accounts[id]!.behaviour}:`,
    ...shortened(journal.filter(({ ids }) => ids?.includes(id)).map(entryLine)),
  ];
  return [
    `Seed ${situation.seed} breaks ${broken.join(', ')}.`,
    ...indent(found.map(faultLine)),
    'The situation:',
    ...indent(inWords(situation)),
    ...offenders.flatMap(history),
    'Meanwhile:',
    ...shortened(journal.filter(({ ids }) => !ids).map(entryLine)),
    `CONSERVATION_SEED=${situation.seed} plays this alone, and CONSERVATION_JOURNAL=1 prints all that happens.`,
  ].join('\n');
}
