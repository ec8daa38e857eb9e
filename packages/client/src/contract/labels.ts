import { inspect } from 'node:util';
import { TYPE_ID, typeIdIn, VERSION_HEADER } from '../conversion/type-headers.js';
import { ConversionError } from '../errors.js';
import type { MessageHeaders } from '../message.js';
import { type Contract, isContractName } from './contract.js';

/** Version 1 is written too, since the header tells a receiver that lacks the contract that there is one. */
export function label(headers: MessageHeaders, { name, version }: Contract): void {
  headers[TYPE_ID] = name;
  headers[VERSION_HEADER] = version;
}

/** The name of the contract that a message says it has, whether or not this process has that contract. */
export function contractNameIn(headers: MessageHeaders): string | undefined {
  const id = typeIdIn(headers);
  if (id === undefined || isContractName(id)) return id;
  // A Java class, such as com.example.OrderPlaced, may name a version and is still found by its routing key.
  return headers[VERSION_HEADER] !== undefined && !/^(?:[a-z_]\w*\.)+[A-Z][\w$]*$/.test(id) ? id : undefined;
}

export function versionIn(headers: MessageHeaders): number {
  const header = headers[VERSION_HEADER] ?? 1;
  // Other clients may send a number as text or as bytes.
  const version = typeof header === 'string' || Buffer.isBuffer(header) ? Number(String(header)) : header;
  if (Number.isSafeInteger(version) && (version as number) >= 1) return version as number;
  throw new ConversionError(
    `The header ${VERSION_HEADER} must be a whole number of at least 1, not ${inspect(header)}.`,
  );
}

/** Whether a message that names no contract has come the way of this one. */
export function isOnRouteOf(contract: Contract, exchange: string, routingKey: string): boolean {
  return (
    routingKey === contract.routingKey || (exchange === contract.exchangeName && contract.exchangeType === 'fanout')
  );
}
