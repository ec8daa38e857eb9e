/** Stays connected to the broker. A connection starts with no subscriptions, so `subscribe` runs for each one. */
export function connect(subscribe) {
  const showOnline = (online) => {
    document.querySelector('#status').textContent = online ? 'Connected' : 'Reconnecting…';
    document.querySelector('#controls').disabled = !online;
  };
  const client = new StompJs.Client({
    // The broker has another port after a restart. While the server is away, the old one is tried, and fails.
    async beforeConnect() {
      const answer = await fetch('/broker-url', { signal: AbortSignal.timeout(3000) }).catch(() => undefined);
      if (answer?.ok) client.brokerURL = await answer.text();
    },
    connectionTimeout: 3000,
    // Closing a socket whose other end is silent would take a minute.
    discardWebsocketOnCommFailure: true,
    connectHeaders: { login: 'guest', passcode: 'guest' },
    heartbeatIncoming: 3000,
    heartbeatOutgoing: 3000,
    // A background tab's timers may fire only once a minute, which the broker would take for a dead client.
    // A worker's timers are not throttled.
    heartbeatStrategy: StompJs.TickerStrategy.Worker,
    reconnectDelay: 1000,
    onConnect() {
      subscribe(client);
      showOnline(true);
    },
    onWebSocketClose: () => showOnline(false),
    onStompError: (frame) => console.error(frame.headers.message, frame.body),
  });
  client.activate();
  return client;
}

export function sendJson(client, destination, value, headers = {}) {
  client.publish({
    destination,
    body: JSON.stringify(value),
    headers: { 'content-type': 'application/json', ...headers },
  });
}

/** Asks a service, whose answer is passed to `onReply`. */
export function ask(client, destination, onReply) {
  // A /temp-queue is subscribed to by the broker, so its messages match none of the client's own subscriptions.
  client.onUnhandledMessage = (reply) => onReply(JSON.parse(reply.body));
  sendJson(client, destination, {}, { 'reply-to': '/temp-queue/replies' });
}
