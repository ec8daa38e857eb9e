import { startBoard } from './board.js';

const { url } = await startBoard(Number(process.env.PORT ?? 3002));
console.log(`Open ${url} in two windows, and draw in one. Ctrl+C stops the board.`);
