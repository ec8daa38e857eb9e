import { ask, connect, sendJson } from './connect.js';

const list = document.querySelector('ol');
const form = document.querySelector('form');
const items = new Map();
// The text stays in its box until it has come back as a line. Sent again, it has the same key, and is not repeated.
let unsent;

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
  if (unsent && lines.some(({ key }) => key === unsent.key)) {
    const box = form.elements.text;
    if (box.value.startsWith(unsent.text)) box.value = box.value.slice(unsent.text.length);
    unsent = undefined;
  }
  list.replaceChildren(...[...items].sort(([a], [b]) => a - b).map(([, item]) => item));
  list.scrollTop = list.scrollHeight;
}

const client = connect((connected) => {
  connected.subscribe('/topic/chat.lines', (message) => show([JSON.parse(message.body)]));
  ask(connected, '/amq/queue/chat.history', show);
});

form.addEventListener('submit', (event) => {
  event.preventDefault();
  const post = Object.fromEntries(new FormData(form));
  if (unsent?.text !== post.text) unsent = { text: post.text, key: String(Math.random()) };
  sendJson(client, '/amq/queue/chat.posts', { ...post, key: unsent.key });
});
