import { describe, expect, it } from 'vitest';
import { startChat } from '../../../samples/chat/chat.js';
import { useSample } from './support.js';

const start = useSample(startChat);

describe('the chat', () => {
  const lines = (page) =>
    page
      .locator('li')
      .evaluateAll((items) => items.map((item) => `${item.firstChild.textContent}: ${item.lastChild.textContent}`));

  async function say(page, author, text) {
    await page.getByLabel('Name').fill(author);
    await page.getByLabel('Message').fill(text);
    await page.getByRole('button', { name: 'Send' }).click();
  }

  it('shows each line as text, in open windows and in those opened later', async () => {
    const open = await start();
    const first = await open();
    await say(first, 'Åsa', '<img src=x> hello');
    await expect.poll(() => lines(first)).toEqual(['Åsa: <img src=x> hello']);

    const second = await open();
    await say(second, '<i>Bo</i>', 'hej');
    for (const page of [first, second])
      await expect.poll(() => lines(page)).toEqual(['Åsa: <img src=x> hello', '<i>Bo</i>: hej']);
  });

  it('notices a connection that has gone silent, and keeps the line that was not sent', async () => {
    const open = await start();
    let isSilent = false;
    const page = await open((window) =>
      window.routeWebSocket(/\/ws$/, (socket) => {
        const server = socket.connectToServer();
        socket.onMessage((frame) => isSilent || server.send(frame));
        server.onMessage((frame) => isSilent || socket.send(frame));
        for (const end of [socket, server]) end.onClose(() => {});
      }),
    );
    isSilent = true;
    await say(page, 'Ada', 'anybody there?');
    await page.getByText('Reconnecting').waitFor({ timeout: 20_000 });
    expect(await page.getByLabel('Message').inputValue()).toBe('anybody there?');
    isSilent = false;
    await page.getByRole('button', { name: 'Send' }).click();
    await expect.poll(() => lines(page)).toEqual(['Ada: anybody there?']);
    expect(await page.getByLabel('Message').inputValue()).toBe('');
  });

  it('connects again after a restart', async () => {
    const open = await start();
    const page = await open();
    await say(page, 'Ada', 'before');
    await expect.poll(() => lines(page)).toEqual(['Ada: before']);
    await open.restart();
    await say(page, 'Ada', 'after');
    await expect.poll(() => lines(page)).toEqual(['Ada: before', 'Ada: after']);
  });
});
