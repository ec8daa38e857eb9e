import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Api } from '../../../../test/contract/http/api.js';
import type { BrokerOptions } from '../../src/index.js';
import { startBroker } from '../store/brokers.js';
import { scratchDirectory, silent } from '../store/support.js';

export function fileOf(content: string | Buffer) {
  const path = join(scratchDirectory(), 'definitions.json');
  writeFileSync(path, content);
  return path;
}

/** A broker with its HTTP API, and the warnings that it logs. */
export async function startManaged(options: BrokerOptions = {}) {
  const warnings: string[] = [];
  const logger = { ...silent, warn: (message: string) => warnings.push(message) };
  const broker = await startBroker({ managementPort: 0, logger, ...options });
  return { broker, api: new Api(broker as any), warnings };
}
