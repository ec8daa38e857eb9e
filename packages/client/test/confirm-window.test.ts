import { expect, test } from 'vitest';
import { Message } from '../src/message.js';
import { ConfirmWindow } from '../src/sending/confirm-window.js';
import { Send } from '../src/sending/send.js';

const publication = { exchange: '', routingKey: 'q', message: new Message(Buffer.of(1)), mandatory: true };

/** Adds sends until the window is full, and returns how many. */
function fill(window: ConfirmWindow): number {
  const before = window.size;
  while (!window.full) window.add(new Send(publication, true), publication);
  return window.size - before;
}

test('sends that a later confirm has overtaken take no room, however many they are', () => {
  const window = new ConfirmWindow();
  for (let round = 0; round < 200; round++) {
    for (let n = 0; n < 300; n++) window.add(new Send(publication, true), publication);
    expect(window.full).toBe(false);
    window.confirm(window.lastTag, false, true);
  }
  expect(window.size).toBe(200 * 299);
});

test('the room doubles with each stall in a row', () => {
  const window = new ConfirmWindow();
  const rooms = [1, 2, 3, 4].map(() => {
    const room = fill(window);
    window.markRead(window.lastTag);
    return room;
  });
  window.confirm(0, true, true);
  expect(rooms[0]).toBe(400);
  expect(rooms[3]).toBeGreaterThanOrEqual(1600);
  expect([window.size, window.longestWait, window.full]).toEqual([0, 0, false]);
});
