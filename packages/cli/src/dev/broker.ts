import { Broker } from '#broker';
import { brokerConsoleLogger } from '#conventions';
import { firstFree, managementPortBeside } from '../ports.js';

const HOST = '127.0.0.1';
const USUAL_PORT = 5672;
const PORTS_TO_TRY = 100;

/** A broker in memory, with its console where the other commands look for it. */
export async function startBroker(given: number | undefined): Promise<Broker> {
  const port = given ?? (await firstFreePair(USUAL_PORT));
  const beside = port ? managementPortBeside(port) : undefined;
  const managementPort = await firstFree(HOST, beside ? [beside] : []);
  return Broker.start({ host: HOST, port, managementPort, logger: brokerConsoleLogger('warn') });
}

/** Counting up gives a second project the same addresses each time, which a port of the system's choice would not. */
export async function firstFreePair(from: number): Promise<number> {
  for (let port = from; port < from + PORTS_TO_TRY; port++) {
    const beside = managementPortBeside(port);
    if (beside && (await firstFree(HOST, [port])) && (await firstFree(HOST, [beside]))) return port;
  }
  return 0;
}
