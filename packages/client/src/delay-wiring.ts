import type { Connection } from './connection/connection.js';
import type { Link } from './connection/link.js';
import type { TopologyRegistry } from './declaration/registry.js';
import { DelayClock } from './delay/delay-clock.js';
import { DelayTopology } from './delay/delay-topology.js';
import { Delayer } from './delay/delayer.js';
import { FixedDelays } from './delay/fixed-delays.js';
import { Ladder } from './delay/ladder.js';
import { Lanes } from './delay/lanes.js';
import { Routes } from './delay/routes.js';
import { Targets } from './delay/targets.js';
import type { Logger } from './logger.js';
import type { ClientSettings } from './options/types.js';
import type { Parking } from './parking/parking.js';
import type { Returns } from './parking/returns.js';
import { FullRoutes } from './relay/full-routes.js';
import { Keeper } from './relay/keeper.js';
import { Notices } from './relay/notices.js';
import { Relay } from './relay/relay.js';
import type { Sender } from './sending/sender.js';
import type { Activity } from './support/activity.js';
import type { DestinationKey } from './topology/declarable.js';

export interface DelayContext {
  readonly settings: ClientSettings;
  readonly link: Link;
  readonly registry: TopologyRegistry;
  readonly logger: Logger;
}

/** What the relay needs, and what is made only after the delayer, since it sends. */
export interface RelayContext {
  readonly publisherLink: Link;
  readonly sender: Sender;
  readonly returns: Returns;
  readonly parking: Parking;
  readonly admitting: Activity;
  readonly user: string | undefined;
}

/** Makes the parts that delay messages, and then, with `relayWith`, those that deliver them. */
export function wireDelays(context: DelayContext): { delayer: Delayer; relayWith(more: RelayContext): Relay } {
  const { settings, link, registry } = context;
  const topology = new DelayTopology(settings.delayPrefix);
  const clock = new DelayClock(settings.clock);
  const ladder = new Ladder(topology, link);
  const fixed = new FixedDelays(topology, link);
  const lanes = new Lanes(topology, registry);
  const routes = new Routes(topology, ladder, fixed, clock);
  const shared = { ...context, topology, clock, ladder, fixed, lanes, routes };
  let relay: Relay;
  const onReady = (target: DestinationKey, lane: string): void => relay.sendsTo(target, lane);
  const targets = new Targets({ ...shared, onReady });
  const delayer = new Delayer({ ...shared, targets, onDamage: (): void => relay.noteDamage() });

  function relayWith(more: RelayContext): Relay {
    const parts = { ...shared, ...more, targets, onDamage: (): void => delayer.noteDamage() };
    relay = new Relay({
      ...parts,
      reconnect: settings.reconnect,
      fullRoutes: new FullRoutes(clock),
      keeper: new Keeper({ ...parts, repairLanes: (connection: Connection) => relay.repair(connection) }),
      notices: new Notices(more.parking),
    });
    return relay;
  }
  return { delayer, relayWith };
}
