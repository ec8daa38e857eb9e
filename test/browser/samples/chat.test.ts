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
});
