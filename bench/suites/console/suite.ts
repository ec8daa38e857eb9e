import type { Suite } from '../../harness/index.js';
import { pages } from './pages.js';
import { parked } from './parked.js';

export default {
  title: 'The console at scale, through springhare console',
  rows: [...parked, ...pages],
} satisfies Suite;
