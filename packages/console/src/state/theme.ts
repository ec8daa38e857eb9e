import { Store, savedStore } from './store.js';

type Theme = 'light' | 'dark';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = (): Theme => (systemIsDark.matches ? 'dark' : 'light');
const chosen = savedStore<Theme | null>('theme', null);

export const theme = new Store<Theme>('light');

function apply(): void {
  const wanted = chosen.value ?? systemTheme();
  document.documentElement.dataset.theme = wanted;
  theme.set(wanted);
}

/** Switching back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const other = theme.value === 'dark' ? 'light' : 'dark';
  chosen.set(other === systemTheme() ? null : other);
}

chosen.subscribe(apply);
systemIsDark.addEventListener('change', apply);
apply();
