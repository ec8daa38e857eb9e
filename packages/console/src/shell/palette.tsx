import { type IconNode, Layers, Split } from 'lucide';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useNames } from '../api/names.js';
import { exchangeHref, href, navigate, queueHref, useRoute } from '../state/route.js';
import { shortened, visible } from '../text/names.js';
import { Icon } from '../ui/basics.js';
import { closeDialog, Dialog, openDialog } from '../ui/dialog.js';
import { sections } from './sections.js';

const LABEL_LENGTH = 48;

interface Destination {
  label: string;
  link: string;
  icon: IconNode;
  note: string;
}

function useDestinations(text: string): { destinations: Destination[]; isOutdated: boolean } {
  const { vhost } = useRoute();
  const queues = useNames('queue', vhost, text || null, 7);
  const exchanges = useNames('exchange', vhost, text || null, 4);
  const matching = [
    ...sections().map(({ label, path, icon, key }) => ({ label, link: href([path]), icon, note: `g ${key}` })),
    ...queues.names.map((label) => ({ label, link: queueHref(vhost, label), icon: Layers, note: 'queue' })),
    ...exchanges.names.map((label) => ({ label, link: exchangeHref(vhost, label), icon: Split, note: 'exchange' })),
  ].filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()));
  // The shortest name is the closest match.
  if (text)
    matching.sort((a, b) => Number(b.label === text) - Number(a.label === text) || a.label.length - b.label.length);
  return { destinations: matching, isOutdated: queues.isOutdated || exchanges.isOutdated };
}

function Palette(): VNode {
  const [{ text, position }, setState] = useState({ text: '', position: 0 });
  const [isEntered, setEntered] = useState(false);
  const { destinations, isOutdated } = useDestinations(text);
  const chosen = destinations[position];
  const labels = shortened(
    destinations.map(({ label }) => visible(label)),
    LABEL_LENGTH,
  );
  // Enter waits for the answer to what was typed, or a quick typist would get an earlier match.
  useEffect(() => {
    if (!isEntered || isOutdated) return;
    setEntered(false);
    if (!chosen) return;
    navigate(chosen.link);
    closeDialog();
  }, [isEntered, isOutdated]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: destinations.length - 1 }[event.key];
    if (step && chosen) setState({ text, position: (position + step) % destinations.length });
    else if (event.key === 'Enter') setEntered(true);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog label="Jump to" kind="palette">
      <input
        role="combobox"
        aria-label="Jump to"
        aria-expanded
        aria-controls="destinations"
        aria-activedescendant={`destination-${position}`}
        placeholder="Jump to a queue, an exchange or a page"
        spellcheck={false}
        value={text}
        onInput={(event) => setState({ text: event.currentTarget.value, position: 0 })}
        onKeyDown={onKeyDown}
      />
      <div id="destinations" role="listbox">
        {destinations.map(({ label, link, icon, note }, index) => (
          <a
            key={link}
            id={`destination-${index}`}
            role="option"
            aria-selected={index === position}
            href={link}
            tabindex={-1}
            onClick={closeDialog}
          >
            <Icon of={icon} />
            <span title={label}>{labels[index]}</span>
            <kbd>{note}</kbd>
          </a>
        ))}
        {destinations.length === 0 && <p class="muted">Nothing here has such a name.</p>}
      </div>
    </Dialog>
  );
}

export function openPalette(): void {
  openDialog(<Palette />);
}

export function useShortcuts(): void {
  useEffect(() => {
    let previous = '';
    const onKeyDown = (event: KeyboardEvent): void => {
      if (document.querySelector('dialog[open]') || event.altKey) return;
      const modified = event.ctrlKey || event.metaKey;
      const plain = !modified && !(event.target as Element).matches('input, textarea, select');
      const section = plain && previous === 'g' && sections().find(({ key }) => key === event.key);
      const filter = plain && event.key === '/' && document.querySelector<HTMLElement>('.filter input');
      previous = plain ? event.key : '';
      if (section) navigate(href([section.path]));
      else if (filter) filter.focus();
      else if (modified ? event.key === 'k' : plain && '/?'.includes(event.key)) openPalette();
      else return;
      event.preventDefault();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
}
