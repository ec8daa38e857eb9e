import { connect, sendJson } from './connect.js';

const canvas = document.querySelector('canvas');
const pen = Object.assign(canvas.getContext('2d'), { lineWidth: 8, lineCap: 'round' });

function draw({ from, to, colour }) {
  pen.strokeStyle = colour;
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
}

// A window draws only what comes back from the broker, its own strokes too, so all show the same picture.
const client = await connect((connected) => {
  connected.subscribe('/topic/board.stroke', (message) => draw(JSON.parse(message.body)));
  connected.subscribe('/topic/board.clear', () => pen.clearRect(0, 0, canvas.width, canvas.height));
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
document.querySelector('#clear').addEventListener('click', () => client.publish({ destination: '/topic/board.clear' }));
