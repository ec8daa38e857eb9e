import { RABBITMQ_VERSION } from '../identity.js';
import { ReplyError } from '../model/errors.js';
import { toTable } from '../model/fields.js';
import type { BrokerModel } from '../model/model.js';
import { generatedName } from '../model/session/names.js';
import type { Session, SessionEvents } from '../model/session/session.js';
import { type Frame, headerLine, OutgoingFrame, VERSIONS } from './frame.js';
import { type Intervals, negotiateIntervals } from './heart-beats.js';
import { FatalStompError } from './stomp-error.js';
import type { Transport } from './transport.js';

/** Some clients choose their dialect by looking for RabbitMQ's name here. */
const SERVER = `RabbitMQ/${RABBITMQ_VERSION} (Springhare)`;
const CLIENT_PROPERTIES = toTable({ product: 'STOMP client' });

/** What a CONNECT frame settled. */
export interface Login {
  readonly session: Session;
  readonly sessionId: string;
  readonly version: (typeof VERSIONS)[number];
  readonly intervals: Intervals;
}

export function logIn(frame: Frame, model: BrokerModel, transport: Transport, events: SessionEvents): Login {
  // RabbitMQ would read on. But a web page can make a browser post frames to this port, after a request line.
  if (frame.command !== 'CONNECT' && frame.command !== 'STOMP')
    throw new FatalStompError('Illegal command', 'You must log in using CONNECT first');
  const { headers } = frame;
  const accepted = (headers.get('accept-version') ?? '1.0').split(',').map((version) => version.trim());
  const version = VERSIONS.findLast((supported) => accepted.includes(supported));
  if (!version) throw new FatalStompError('Version mismatch', `Supported versions are ${VERSIONS}\n`);
  if (version === '1.0') trimHeaders(frame);
  const intervals = negotiateIntervals(headers.get('heart-beat'));

  const { socket, protocol } = transport;
  const user = headers.get('login') ?? 'guest';
  if (!model.access.authenticate(user, headers.get('passcode') ?? 'guest', socket.remoteAddress ?? ''))
    throw new FatalStompError('Bad CONNECT', `Access refused for user '${user}'`);

  const vhost = headers.get('host') ?? '/';
  const connection = {
    protocol: `${protocol} ${version}`,
    socket,
    clientProperties: CLIENT_PROPERTIES,
    heartbeat: intervals.receive / 1000,
    channelMax: 1,
  };
  try {
    const session = model.openSession({ user, vhost, connection, events });
    return { session, sessionId: generatedName('session'), version, intervals };
  } catch (error) {
    if (!(error instanceof ReplyError)) throw error;
    throw new FatalStompError('Bad CONNECT', `Virtual host '${vhost}' access denied`);
  }
}

export function connectedFrame({ sessionId, intervals: { send, receive }, version }: Login): OutgoingFrame {
  const lines = `${headerLine('server', SERVER)}session:${sessionId}\nheart-beat:${send},${receive}\nversion:${version}\n`;
  return new OutgoingFrame('CONNECTED', lines);
}

/** Version 1.0 lets spaces follow a header's colon. */
export function trimHeaders({ headers }: Frame): void {
  for (const [name, value] of headers) if (value.startsWith(' ')) headers.set(name, value.replace(/^ +/, ''));
}
