// These names and arguments are a stored format: messages wait in users' brokers under them. See docs/internals/delay.md.
import { createHash } from 'node:crypto';
import { COPIES_SUFFIX, ENVELOPE_HEADER, PARKED_SUFFIX, UNDELIVERED_QUEUE_ARGUMENTS } from '#conventions';
import { Binding } from '../topology/binding.js';
import { type Arguments, type Declarable, type DestinationKey, MAX_NAME_BYTES } from '../topology/declarable.js';
import { DirectExchange, type Exchange, FanoutExchange, HeadersExchange } from '../topology/exchange.js';
import { Queue } from '../topology/queue.js';
import { digitsOf, heightFor, MAX_DELAY, STEPS, waitOf } from './steps.js';

// Headers exchanges skip names that start with `x-`.
export const TARGET_HEADER = `${ENVELOPE_HEADER}-target`;
export const LANE_HEADER = `${ENVELOPE_HEADER}-lane`;
export const COPY_WANTED_HEADER = `${ENVELOPE_HEADER}-copy`;
export const FIXED_HEADER = `${ENVELOPE_HEADER}-fixed`;
export const STEP_HEADERS = Array.from({ length: STEPS }, (_, step) => `${ENVELOPE_HEADER}-step-${step}`);

/** With the place, since a wait may come to have two, and with the wait, since a place may change hands. */
export const fixedKey = (place: number, wait: number): string => `${place}:${wait}`;

export const SIGN_SUFFIX = '.in-use';
export const FIXED_QUEUES = 8;
export const OWN_LANES = 32;
export const SHARED_LANE = 'shared';
/** How long a due message waits for an application, before the broker passes it on by itself. */
export const GRACE = 5000;
const COPIES_KEPT_FOR = 7 * 86_400_000;
/** Without any limit, a message that is handed back would lose its place. */
const RETURNS_ALLOWED = 1_000_000;

export function targetOf({ exchange, routingKey }: { exchange: string; routingKey: string }): DestinationKey {
  return exchange === '' ? `queue:${routingKey}` : `exchange:${exchange}`;
}

function when(exchange: string, headers: Arguments, destination: string): Binding {
  return new Binding({ exchange, destination, arguments: { 'x-match': 'all', ...headers } });
}

function fanoutTo(queue: Queue): Declarable[] {
  return [new FanoutExchange(queue.name), queue, new Binding({ exchange: queue.name, destination: queue.name })];
}

function waitingQueue(name: string, ttl: number, next: string): Queue {
  return new Queue(name, {
    quorum: true,
    ttl,
    deadLetterExchange: next,
    deadLetterStrategy: 'at-least-once',
    overflow: 'reject-publish',
    deliveryLimit: RETURNS_ALLOWED,
  });
}

/** The exchanges and queues under one prefix. A message goes down the steps to `ready`, and from there to a lane. */
export class DelayTopology {
  readonly ready: string;
  readonly fixedEntry: string;
  readonly parked: string;
  readonly copies: string;
  /** A queue that nobody uses, and whose end shows an `expires` policy. */
  readonly canary: string;
  /** An exchange that carries nothing, and shows that delays are in use. */
  readonly sign: string;
  /** Where a lane sends what no application has taken. */
  readonly pass: string;
  readonly out: string;

  constructor(readonly prefix: string) {
    this.ready = `${prefix}.ready`;
    this.fixedEntry = `${prefix}.step.fixed`;
    this.parked = prefix + PARKED_SUFFIX;
    this.copies = prefix + COPIES_SUFFIX;
    this.canary = `${prefix}.canary`;
    this.sign = prefix + SIGN_SUFFIX;
    this.pass = `${prefix}.pass`;
    this.out = `${prefix}.out`;
  }

  get outExchange(): Exchange {
    return new HeadersExchange(this.out, { alternateExchange: this.parked });
  }

  base(): Declarable[] {
    const { ready, pass, out, parked, copies, prefix } = this;
    const shared = this.laneQueue(SHARED_LANE);
    return [
      ...fanoutTo(new Queue(parked, { arguments: UNDELIVERED_QUEUE_ARGUMENTS })),
      this.outExchange,
      new HeadersExchange(pass),
      new Binding({ exchange: pass, destination: out, destinationType: 'exchange' }),
      // No exchange has this name. It keeps a policy from sending old copies to the operator's dead-letter exchange.
      new Queue(copies, {
        arguments: { 'x-queue-type': 'classic' },
        ttl: COPIES_KEPT_FOR,
        deadLetterExchange: `${prefix}.nowhere`,
      }),
      when(pass, { [COPY_WANTED_HEADER]: true }, copies),
      ...fanoutTo(shared),
      new HeadersExchange(ready, { alternateExchange: shared.name }),
      new Queue(this.canary, { quorum: true }),
      new FanoutExchange(this.sign, { internal: true }),
      new Binding({ exchange: this.sign, destination: pass, destinationType: 'exchange' }),
    ];
  }

  isWaitingQueue(name: string): boolean {
    return ['wait', 'fixed', 'due'].some((kind) => name.startsWith(`${this.prefix}.${kind}.`));
  }

  /** Below step 0 comes `ready`. */
  entryOf(step: number): string {
    return step < 0 ? this.ready : `${this.prefix}.step.${step}`;
  }

  step(step: number): Declarable[] {
    const [entry, below] = [this.entryOf(step), this.entryOf(step - 1)];
    return [
      new HeadersExchange(entry, { alternateExchange: below }),
      ...digitsOf(step).flatMap((digit) => {
        const wait = waitOf({ step, digit });
        const queue = waitingQueue(`${this.prefix}.wait.${wait}`, wait, below);
        return [queue, when(entry, { [STEP_HEADERS[step] as string]: String(digit) }, queue.name)];
      }),
    ];
  }

  fixedName(place: number): string {
    return `${this.prefix}.fixed.${place}`;
  }

  /** The broker refuses this where the place is another wait's. */
  fixedQueue(place: number, wait: number): Queue {
    return waitingQueue(this.fixedName(place), wait, this.ready);
  }

  fixedRoute(place: number, wait: number): Declarable[] {
    return [
      new HeadersExchange(this.fixedEntry, { alternateExchange: this.ready }),
      when(this.fixedEntry, { [FIXED_HEADER]: fixedKey(place, wait) }, this.fixedName(place)),
    ];
  }

  ownLaneOf(target: DestinationKey): string {
    const lane = target.replace(':', '.');
    const fits = Buffer.byteLength(this.laneName(lane)) <= MAX_NAME_BYTES && !lane.endsWith(PARKED_SUFFIX);
    return fits ? lane : createHash('sha256').update(target).digest('hex').slice(0, 24);
  }

  laneQueue(lane: string): Queue {
    return waitingQueue(this.laneName(lane), GRACE, this.pass);
  }

  lane(lane: string): Declarable[] {
    const queue = this.laneQueue(lane);
    return lane === SHARED_LANE ? fanoutTo(queue) : [queue, when(this.ready, { [LANE_HEADER]: lane }, queue.name)];
  }

  /** The right to a lane of one's own. The broker refuses this where the ticket names another lane. */
  ticket(number: number, lane: string): Exchange {
    return new DirectExchange(`${this.prefix}.ticket.${number}`, {
      internal: true,
      alternateExchange: this.laneName(lane),
    });
  }

  /** The way to a target for messages that the broker passes on by itself. */
  bindingTo(target: DestinationKey): Binding {
    const destinationType = target.startsWith('queue:') ? 'queue' : 'exchange';
    return new Binding({
      exchange: this.out,
      destination: target.slice(destinationType.length + 1),
      destinationType,
      arguments: { 'x-match': 'all', [TARGET_HEADER]: target },
    });
  }

  /** All that delays up to `longest` to these targets need, for brokers where applications may not declare. */
  whole(targets: readonly DestinationKey[], longest: number = MAX_DELAY): Declarable[] {
    return [
      ...this.base(),
      ...Array.from({ length: heightFor(longest) }, (_, step) => this.step(step)).flat(),
      ...targets.slice(0, OWN_LANES).flatMap((target) => this.lane(this.ownLaneOf(target))),
      ...targets.map((target) => this.bindingTo(target)),
    ];
  }

  private laneName(lane: string): string {
    return `${this.prefix}.due.${lane}`;
  }
}
