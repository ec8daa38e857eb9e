import { Compass, Pause, Unplug } from 'lucide';
import type { VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { session, sessionEnd, unreachableSince } from '../api/client.js';
import { paused } from '../api/poll.js';
import { AdminPage } from '../pages/admin/admin.js';
import { ChannelPage, ChannelsPage } from '../pages/channels.js';
import { ConnectionPage, ConnectionsPage } from '../pages/connections.js';
import { OutboxPage } from '../pages/database/outbox.js';
import { SagasPage } from '../pages/database/sagas.js';
import { SchedulesPage } from '../pages/database/schedules.js';
import { DelayedPage } from '../pages/delayed.js';
import { ExchangePage } from '../pages/exchange.js';
import { ExchangesPage } from '../pages/exchanges.js';
import { OverviewPage } from '../pages/overview.js';
import { ParkedPage } from '../pages/parked/parked.js';
import { QueuePage } from '../pages/queue.js';
import { QueuesPage } from '../pages/queues.js';
import { TopologyPage } from '../pages/topology.js';
import { TracePage } from '../pages/trace.js';
import { UnroutablePage } from '../pages/unroutable.js';
import { href, type Route, startAfresh, useRoute } from '../state/route.js';
import { useStore } from '../state/store.js';
import { time } from '../text/format.js';
import { Empty, LinkButton, Notice, Page } from '../ui/basics.js';
import { DialogHost } from '../ui/dialog.js';
import { Toasts } from '../ui/toast.js';
import { Login } from './login.js';
import { useShortcuts } from './palette.js';
import { Sidebar } from './sidebar.js';

function pageFor({ path: [section, client, name], vhost }: Route): VNode {
  switch (section) {
    case '':
      return <OverviewPage vhost={vhost} />;
    case 'topology':
      return <TopologyPage vhost={vhost} />;
    case 'exchanges':
      return name ? <ExchangePage vhost={vhost} name={name} /> : <ExchangesPage vhost={vhost} />;
    case 'queues':
      return name ? <QueuePage vhost={vhost} name={name} /> : <QueuesPage vhost={vhost} />;
    case 'trace':
      return <TracePage vhost={vhost} />;
    case 'delayed':
      return <DelayedPage vhost={vhost} />;
    case 'parked':
      return <ParkedPage vhost={vhost} />;
    case 'unroutable':
      return <UnroutablePage vhost={vhost} />;
    case 'schedules':
      return <SchedulesPage vhost={vhost} />;
    case 'outbox':
      return <OutboxPage vhost={vhost} />;
    case 'sagas':
      return <SagasPage />;
    case 'connections':
      return client ? <ConnectionPage name={client} /> : <ConnectionsPage />;
    case 'channels':
      return client ? <ChannelPage name={client} /> : <ChannelsPage />;
    case 'admin':
      return <AdminPage vhost={vhost} />;
    default:
      return (
        <Page title="Not found">
          <Empty
            icon={Compass}
            title="The console has no such page"
            action={<LinkButton to={href([''])}>Go to the overview</LinkButton>}
          />
        </Page>
      );
  }
}

function Content({ route }: { route: Route }): VNode {
  const [error] = useErrorBoundary(reportError);
  return error ? <Notice tone="bad">This page could not be drawn: {String(error)}</Notice> : pageFor(route);
}

function Console(): VNode {
  const route = useRoute();
  const lastAnswer = useStore(unreachableSince);
  const isPaused = useStore(paused);
  const main = useRef<HTMLElement>(null);
  const place = JSON.stringify([route.vhost, route.path]);
  useShortcuts();
  useLayoutEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [place]);
  return (
    <div class="console">
      <Sidebar />
      <main ref={main} tabindex={-1} class={lastAnswer ? 'stale' : undefined}>
        {lastAnswer && (
          <Notice tone="bad" icon={Unplug}>
            <strong>The broker is unreachable.</strong> It last answered at {time(lastAnswer)}, so what you see may be
            out of date. {!isPaused && 'Trying again…'}
          </Notice>
        )}
        {isPaused && (
          <Notice tone="warn" icon={Pause}>
            Updates are paused.
          </Notice>
        )}
        <Content key={place} route={route} />
      </main>
      <DialogHost />
      <Toasts />
    </div>
  );
}

// A user whose session has run out comes back to their page. Anybody else starts from the overview.
let lastUser = session.value?.name;
session.subscribe(() => {
  const user = session.value?.name;
  const isOtherUser = user !== undefined && lastUser !== undefined && user !== lastUser;
  const hasLoggedOut = user === undefined && sessionEnd.value === null;
  if (isOtherUser || hasLoggedOut) startAfresh();
  lastUser = hasLoggedOut ? undefined : (user ?? lastUser);
});

export function App(): VNode {
  const current = useStore(session);
  return current ? <Console key={current.token} /> : <Login />;
}
