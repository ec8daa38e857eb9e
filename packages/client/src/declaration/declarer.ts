import type { Connection } from '../connection/connection.js';
import { CONNECTION_FORCED, explained } from '../connection/refusal.js';
import { BrokerError } from '../errors.js';
import type { Declarable } from '../topology/declarable.js';
import { cureFor, declare, describe } from './declare.js';

async function refusalThatClosed(connection: Connection): Promise<BrokerError | undefined> {
  const reason = connection.open ? undefined : await connection.closed;
  return reason instanceof BrokerError && reason.replyCode !== CONNECTION_FORCED ? reason : undefined;
}

/** Resolves to the broker's refusal if it answers the declaration by closing a connection that does nothing else. */
function tryAlone(connection: Connection, declarable: Declarable): Promise<BrokerError | undefined> {
  return connection.aside('probe', async (sibling) => {
    try {
      await declare(sibling, declarable);
      return undefined;
    } catch (error) {
      const refusal = await refusalThatClosed(sibling);
      if (refusal || sibling.open) return refusal;
      throw error;
    }
  });
}

/**
 * Declares, and finds the declarations that a broker refuses by closing the whole connection. Those look like any loss
 * of the connection, and would be repeated on each new one for ever.
 */
export class Declarer {
  /** By their descriptions. */
  private readonly fatal = new Set<string>();
  /** Trials take turns, since each takes a connection. */
  private lastTrial: Promise<unknown> = Promise.resolve();

  isFatal(declarable: Declarable): boolean {
    return this.fatal.size > 0 && this.fatal.has(describe(declarable));
  }

  /** Resolves to whether the result is an exchange that delays messages itself. */
  async declare(connection: Connection, declarable: Declarable): Promise<boolean> {
    if (this.isFatal(declarable)) await this.putOnTrial(connection, declarable);
    const wasOpen = connection.open;
    try {
      return await declare(connection, declarable);
    } catch (error) {
      // Others may have been in flight too, and the broker does not say which one it refused.
      if (wasOpen && (await refusalThatClosed(connection))) {
        await this.putOnTrial(connection, declarable).catch((verdict: unknown) => {
          if (this.isFatal(declarable)) throw verdict;
        });
      }
      throw error;
    }
  }

  /** Rejects if the declaration is fatal, or if that could not be found out. */
  private async putOnTrial(connection: Connection, declarable: Declarable): Promise<void> {
    const run = (): Promise<BrokerError | undefined> => tryAlone(connection, declarable);
    const trial = this.lastTrial.then(run, run);
    this.lastTrial = trial;
    const refusal = await trial;
    this.fatal[refusal ? 'add' : 'delete'](describe(declarable));
    if (refusal) throw explained(refusal, `declare ${describe(declarable)}`, cureFor(refusal, declarable));
  }
}
