import type { Session } from '../../model/session/session.js';
import type { Api } from '../http/api.js';
import type { Call } from '../http/call.js';
import { found, notAuthorised } from '../http/errors.js';
import { channelsOf } from '../stats/statistics.js';
import { channelName, channelView, connectionView, consumerDetails, consumerView } from '../views/connections.js';

export function connectionRoutes(api: Api): void {
  const { statistics } = api.management;

  const visible = (call: Call): Session[] => {
    const vhost = call.has('vhost') ? call.vhost() : undefined;
    const everyone = call.is('monitoring');
    return statistics
      .connections()
      .filter((session) => (!vhost || session.vhost === vhost) && (everyone || session.user === call.user));
  };
  const named = (call: Call): Session => {
    const session = found(statistics.connections().find(({ name }) => name === call.param('name')));
    requireOwner(call, session.user, 'monitoring');
    return session;
  };
  const ofUser = (call: Call): Session[] => visible(call).filter(({ user }) => user === call.param('user'));
  const close = (call: Call, user: string, sessions: Session[]): void => {
    requireOwner(call, user, 'administrator');
    const reason = String(call.request.headers['x-reason'] ?? 'Closed via management plugin');
    for (const session of sessions) session.kill(reason);
  };

  for (const prefix of ['/api', '/api/vhosts/:vhost']) {
    api.get(`${prefix}/connections`, (call) => call.list(visible(call), connectionView(statistics, call.query)));
    api.get(`${prefix}/channels`, (call) => call.list(channelsOf(visible(call)), channelView(statistics, call.query)));
  }
  api.get('/api/connections/username/:user', (call) => call.list(ofUser(call), connectionView(statistics, call.query)));
  api.addUnsaved('DELETE', '/api/connections/username/:user', (call) => close(call, call.param('user'), ofUser(call)));
  api.get('/api/connections/:name', (call) => call.show(named(call), connectionView(statistics, call.query)));
  api.addUnsaved('DELETE', '/api/connections/:name', (call) => {
    const session = named(call);
    close(call, session.user, [session]);
  });
  api.get('/api/connections/:name/channels', (call) =>
    call.list(channelsOf([named(call)]), channelView(statistics, call.query)),
  );
  api.get('/api/channels/:name', (call) => {
    const channel = found(
      channelsOf(statistics.connections()).find((each) => channelName(each) === call.param('name')),
    );
    requireOwner(call, channel.session.user, 'monitoring');
    return call.show(channel, {
      ...channelView(statistics, call.query),
      consumer_details: ({ consumers }) => consumerDetails(consumers.values()),
    });
  });
  api.get('/api/consumers/:vhost?', (call) =>
    call.list(
      call.queues().flatMap(({ consumers }) => [...consumers.all]),
      consumerView,
    ),
  );
}

function requireOwner(call: Call, owner: string, orElse: 'monitoring' | 'administrator'): void {
  if (owner !== call.user && !call.is(orElse)) throw notAuthorised('User not authorised to access object');
}
