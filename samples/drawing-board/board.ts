import type { Site } from '../browser-support/serve-page.js';
import { startSite } from '../browser-support/start-site.js';
import { Picture } from './picture.js';

export function startBoard(port: number): Promise<Site> {
  return startSite('drawing-board', Picture, port);
}
