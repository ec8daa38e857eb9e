import { connect, sendJson } from './connect.js';

const list = document.querySelector('ol');
const form = document.querySelector('form');
const items = new Map();

function render({ author, at, text }) {
  const item = document.querySelector('template').content.firstChild.cloneNode(true);
  item.querySelector('b').textContent = author;
  item.querySelector('small').textContent = new Date(at).toLocaleTimeString([], { timeStyle: 'short' });
  item.querySelector('p').textContent = text;
  return item;
}

// A line can arrive both live and in the history, in either order.
function show(lines) {
  for (const line of lines) items.set(line.id, render(line));
  list.replaceChildren(...[...items].sort(([a], [b]) => a - b).map(([, item]) => item));
  list.scrollTop = list.scrollHeight;
}

const client = await connect((connected) => {
  connected.subscribe('/topic/chat.lines', (message) => show([JSON.parse(message.body)]));
  // A /temp-queue is subscribed to by the broker, so its messages match none of the client's own subscriptions.
  connected.onUnhandledMessage = (reply) => show(JSON.parse(reply.body));
  sendJson(connected, '/amq/queue/chat.history', {}, { 'reply-to': '/temp-queue/history' });
});

form.addEventListener('submit', (event) => {
  event.preventDefault();
  sendJson(client, '/amq/queue/chat.posts', Object.fromEntries(new FormData(form)));
  form.elements.text.value = '';
});
