import { startChat } from './chat.js';

const { url } = await startChat(Number(process.env.PORT ?? 3001));
console.log(`Open ${url} in two windows, and say something. Ctrl+C stops the chat.`);
