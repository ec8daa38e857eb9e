import {
  Activity,
  ArrowLeftRight,
  Cable,
  CircleParking,
  Clock,
  type IconNode,
  Layers,
  Route,
  Settings,
  Split,
  Unlink,
  Waypoints,
} from 'lucide';

export interface Section {
  path: string;
  label: string;
  icon: IconNode;
  /** Pressed after `g`. */
  key: string;
}

export const SECTION_GROUPS: { title?: string; sections: Section[] }[] = [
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
    title: 'Broker',
    sections: [
      { path: 'connections', label: 'Connections', icon: Cable, key: 'c' },
      { path: 'channels', label: 'Channels', icon: ArrowLeftRight, key: 'h' },
      { path: 'admin', label: 'Admin', icon: Settings, key: 'a' },
    ],
  },
];

export const SECTIONS = SECTION_GROUPS.flatMap((group) => group.sections);
