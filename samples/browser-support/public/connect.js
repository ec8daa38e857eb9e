/** Stays connected to the broker. A connection starts with no subscriptions, so `subscribe` runs for each one. */
export async function connect(subscribe) {
  const showOnline = (online) => {
    document.querySelector('#status').textContent = online ? 'Connected' : 'Reconnecting…';
    document.querySelector('#controls').disabled = !online;
  };
  const client = new StompJs.Client({
    brokerURL: await (await fetch('/broker-url')).text(),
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
