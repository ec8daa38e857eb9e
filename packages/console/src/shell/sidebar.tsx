import { LogOut, Menu, Moon, Pause, Play, Search, Sun } from 'lucide';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { logOut, session, unreachableSince } from '../api/client.js';
import { paused, SLOWLY, usePoll } from '../api/poll.js';
import type { Named } from '../api/types.js';
import { href, navigate, setQuery, useRoute } from '../state/route.js';
import { useStore } from '../state/store.js';
import { theme, toggleTheme } from '../state/theme.js';
import { visible } from '../text/names.js';
import { Button, Icon } from '../ui/basics.js';
import logo from './logo.svg';
import { openPalette } from './palette.js';
import { sectionGroups } from './sections.js';

export function Brand(): VNode {
  return (
    <span class="brand">
      <img src={logo} alt="" /> Springhare
    </span>
  );
}

function VhostPicker(): VNode | null {
  const { path, vhost, query } = useRoute();
  const { data } = usePoll<Named[]>('/vhosts', { query: { columns: 'name' }, every: SLOWLY });
  const names = data?.map(({ name }) => name) ?? [];
  // A user without access to the default vhost starts in the first one that they do have.
  const substitute = vhost === '/' && path.length < 3 && !names.includes('/') ? names[0] : undefined;
  useEffect(() => {
    if (substitute) setQuery({ vhost: substitute });
  }, [substitute]);
  const { tab, name, sort, reverse } = path.length === 1 ? query : ({} as typeof query);
  const choices = [...new Set([...names, vhost])];
  if (choices.length === 1 && vhost === '/') return null;
  return (
    <label class="vhost">
      <span>Virtual host</span>
      <select
        value={vhost}
        onChange={(event) =>
          navigate(href(path.slice(0, 1), { tab, name, sort, reverse, vhost: event.currentTarget.value }))
        }
      >
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {visible(choice)}
            {data && !names.includes(choice) && ' (not found)'}
          </option>
        ))}
      </select>
    </label>
  );
}

function Footer(): VNode {
  const isPaused = useStore(paused);
  const isDark = useStore(theme) === 'dark';
  const [tone, status] = useStore(unreachableSince)
    ? ['bad', 'Offline']
    : isPaused
      ? ['warn', 'Paused']
      : ['good', 'Live'];
  return (
    <footer>
      <div>
        <span class={`marked tone-${tone}`}>{status}</span>
        <Button
          kind="quiet"
          icon={isPaused ? Play : Pause}
          label={isPaused ? 'Resume updates' : 'Pause updates'}
          onClick={() => paused.set(!isPaused)}
        />
        <Button
          kind="quiet"
          icon={isDark ? Sun : Moon}
          label={isDark ? 'Light theme' : 'Dark theme'}
          onClick={toggleTheme}
        />
      </div>
      <div>
        <span>{session.value?.name}</span>
        <Button kind="quiet" icon={LogOut} label="Log out" onClick={logOut} />
      </div>
    </footer>
  );
}

export function Sidebar(): VNode {
  const route = useRoute();
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [route]);
  return (
    <aside class={`sidebar ${open ? 'open' : ''}`}>
      <header>
        <a href={href([''])}>
          <Brand />
        </a>
        <Button kind="quiet" icon={Menu} label="Menu" onClick={() => setOpen(!open)} />
      </header>
      <button type="button" class="jump" onClick={openPalette}>
        <Icon of={Search} /> Jump to… <kbd>{navigator.platform.startsWith('Mac') ? '⌘K' : 'Ctrl K'}</kbd>
      </button>
      <VhostPicker />
      <nav aria-label="Pages">
        {sectionGroups().map(({ title, sections }) => (
          <div key={title}>
            {title && <p>{title}</p>}
            {sections.map(({ path, label, icon }) => (
              <a key={path} href={href([path])} aria-current={route.path[0] === path && 'page'}>
                <Icon of={icon} />
                {label}
              </a>
            ))}
          </div>
        ))}
      </nav>
      <Footer />
    </aside>
  );
}
