import { ask, connect, sendJson } from './connect.js';

const canvas = document.querySelector('canvas');
const pen = Object.assign(canvas.getContext('2d'), { lineWidth: 8, lineCap: 'round' });

function draw({ from, to, colour }) {
  pen.strokeStyle = colour;
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
}

const clear = () => pen.clearRect(0, 0, canvas.width, canvas.height);

// A window draws only what comes back from the broker, its own strokes too, so all show the same picture.
const client = connect((connected) => {
  // What comes while the picture so far is on its way is drawn after it.
  let held = [];
  const inTurn = (step) => (held ? held.push(step) : step());
  connected.subscribe('/topic/board.stroke', (message) => inTurn(() => draw(JSON.parse(message.body))));
  connected.subscribe('/topic/board.clear', () => inTurn(clear));
  ask(connected, '/topic/board.history', (strokes) => {
    clear();
    strokes.forEach(draw);
    for (const step of held) step();
    held = undefined;
  });
});

let from;
function extendStroke(event) {
  const scale = canvas.width / canvas.clientWidth;
  const to = [event.offsetX * scale, event.offsetY * scale];
  const colour = document.querySelector('#colour').value;
  if (client.connected) sendJson(client, '/topic/board.stroke', { from: from ?? to, to, colour });
  from = to;
}

canvas.addEventListener('pointerdown', (event) => {
  canvas.setPointerCapture(event.pointerId);
  from = undefined;
  extendStroke(event);
});
canvas.addEventListener('pointermove', (event) => {
  if (canvas.hasPointerCapture(event.pointerId)) extendStroke(event);
});
document.querySelector('#clear').addEventListener('click', () => sendJson(client, '/topic/board.clear', {}));
