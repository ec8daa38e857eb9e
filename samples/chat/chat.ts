import type { Site } from '../browser-support/serve-page.js';
import { startSite } from '../browser-support/start-site.js';
import { ChatRoom } from './chat-room.js';

export function startChat(port: number): Promise<Site> {
  return startSite('chat', ChatRoom, port);
}
