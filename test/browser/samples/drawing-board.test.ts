import { describe, expect, it } from 'vitest';
import { startBoard } from '../../../samples/drawing-board/board.js';
import { useSample } from './support.js';

const start = useSample(startBoard);

describe('the drawing board', () => {
  const middleColour = (page) =>
    page.locator('canvas').evaluate((canvas) => [...canvas.getContext('2d').getImageData(800, 400, 1, 1).data]);

  /** Draws through the middle until `viewer` shows it: the viewer's subscription may still be on its way. */
  async function expectStrokeToReach(viewer, artist) {
    const { x, y, width, height } = await artist.locator('canvas').boundingBox();
    const drawAndLook = async () => {
      await artist.mouse.move(x + width * 0.25, y + height * 0.4);
      await artist.mouse.down();
      await artist.mouse.move(x + width * 0.75, y + height * 0.4, { steps: 3 });
      await artist.mouse.up();
      return middleColour(viewer);
    };
    await expect.poll(drawAndLook).toEqual([0xc2, 0x41, 0x0c, 255]);
  }

  it('shows in one window what is drawn or cleared in another', async () => {
    const open = await start();
    const [first, second] = [await open(), await open()];
    await expectStrokeToReach(second, first);
    await first.getByRole('button', { name: 'Clear' }).click();
    await expect.poll(() => middleColour(second)).toEqual([0, 0, 0, 0]);
  });

  it('shows the picture so far in a window that opens late', async () => {
    const open = await start();
    const first = await open();
    await expectStrokeToReach(first, first);
    const late = await open();
    await expect.poll(() => middleColour(late)).toEqual([0xc2, 0x41, 0x0c, 255]);
  });

  it('stays connected when its timers fire only once a minute', async () => {
    const open = await start();
    const seen = { sockets: 0, heartBeats: 0, closes: 0 };
    const throttled = await open(async (page) => {
      await page.addInitScript(() => {
        for (const name of ['setTimeout', 'setInterval']) {
          const original = window[name];
          window[name] = (callback, delay = 0) => original(callback, Math.max(delay, 60_000));
        }
      });
      page.on('websocket', (socket) => {
        seen.sockets++;
        socket.on('framesent', ({ payload }) => payload === '\n' && seen.heartBeats++);
        socket.on('close', () => seen.closes++);
      });
    });
    // A silent client is dropped within three intervals.
    await expect.poll(() => seen.heartBeats + 4 * seen.closes, { timeout: 40_000 }).toBeGreaterThanOrEqual(4);
    await expectStrokeToReach(throttled, await open());
    expect(seen).toMatchObject({ sockets: 1, closes: 0 });
  });

  it('subscribes again after its connection is cut', async () => {
    const open = await start();
    const sockets: any[] = [];
    const viewer = await open((page) =>
      page.routeWebSocket(/\/ws$/, (socket) => sockets.push([socket, socket.connectToServer()])),
    );
    for (const end of sockets[0]) await end.close();
    await expectStrokeToReach(viewer, await open());
    expect(sockets).toHaveLength(2);
  });
});
