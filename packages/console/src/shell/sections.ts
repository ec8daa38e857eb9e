import {
  Activity,
  ArrowLeftRight,
  Cable,
  CalendarClock,
  CircleParking,
  Clock,
  type IconNode,
  Layers,
  Route,
  Send,
  Settings,
  Split,
  Unlink,
  Waypoints,
  Workflow,
} from 'lucide';
import { session } from '../api/client.js';

export interface Section {
  path: string;
  label: string;
  icon: IconNode;
  /** Pressed after `g`. */
  key: string;
}

interface SectionGroup {
  title?: string;
  sections: Section[];
}

const DATABASE = 'Database';

const GROUPS: SectionGroup[] = [
  {
    sections: [
      { path: '', label: 'Overview', icon: Activity, key: 'o' },
      { path: 'topology', label: 'Topology', icon: Waypoints, key: 't' },
      { path: 'exchanges', label: 'Exchanges', icon: Split, key: 'e' },
      { path: 'queues', label: 'Queues', icon: Layers, key: 'q' },
    ],
  },
  {
    title: 'Messages',
    sections: [
      { path: 'trace', label: 'Trace a route', icon: Route, key: 'r' },
      { path: 'delayed', label: 'Delayed', icon: Clock, key: 'd' },
      { path: 'parked', label: 'Parked', icon: CircleParking, key: 'p' },
      { path: 'unroutable', label: 'Unroutable', icon: Unlink, key: 'u' },
    ],
  },
  {
    title: DATABASE,
    sections: [
      { path: 'schedules', label: 'Schedules', icon: CalendarClock, key: 's' },
      { path: 'outbox', label: 'Outbox', icon: Send, key: 'x' },
      { path: 'sagas', label: 'Sagas', icon: Workflow, key: 'w' },
    ],
  },
  {
    title: 'Broker',
    sections: [
      { path: 'connections', label: 'Connections', icon: Cable, key: 'c' },
      { path: 'channels', label: 'Channels', icon: ArrowLeftRight, key: 'h' },
      { path: 'admin', label: 'Admin', icon: Settings, key: 'a' },
    ],
  },
];

export function sectionGroups(): SectionGroup[] {
  return GROUPS.filter(({ title }) => title !== DATABASE || session.value?.database);
}

export function sections(): Section[] {
  return sectionGroups().flatMap((group) => group.sections);
}
