import { BrokerStartError } from '../bind-port.js';
import type { BrokerLogger } from '../model/logger.js';
import type { Database } from './database.js';
import { DataDirectory } from './directory.js';
import { DiskStore } from './disk-store.js';

export type { DiskStore } from './disk-store.js';

/** Opens a data directory, and creates it if need be. Throws a `BrokerStartError` of one line. */
export async function openStore(dataDir: string, logger: BrokerLogger): Promise<DiskStore> {
  const directory = new DataDirectory(dataDir);
  let database: Database | undefined;
  try {
    database = await directory.openDatabase();
    const store = new DiskStore(database, logger, () => directory.release());
    await store.begin();
    return store;
  } catch (cause) {
    await database?.close();
    directory.release();
    if (cause instanceof BrokerStartError) throw cause;
    throw new BrokerStartError(`Cannot open the data directory ${directory.path}: ${(cause as Error).message}`, {
      cause,
    });
  }
}
