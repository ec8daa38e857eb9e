import type { Contract } from '../contract/contract.js';
import { contractNameIn, isOnRouteOf } from '../contract/labels.js';
import { typeAndSchemaOf } from '../contract/shape.js';
import { type TypeRegistry, typeIdIn } from '../conversion/index.js';
import { EnvelopeContent } from '../conversion/nest-envelope.js';
import { isUserClass } from '../conversion/payload-type.js';
import type { Message } from '../message.js';
import type { Handler } from './endpoint.js';

export type ContractHandler = Handler & { contract: Contract };

export const hasContract = (handler: Handler): handler is ContractHandler => handler.contract !== undefined;

/** Finds, among a listener's handlers that have a contract, the one that a message is for. */
export class ContractHandlers {
  private readonly byName: ReadonlyMap<string | undefined, ContractHandler>;

  constructor(
    private readonly handlers: readonly ContractHandler[],
    private readonly types: TypeRegistry,
    /** Whether the listener has just one handler of any kind. */
    private readonly isSole: boolean,
  ) {
    this.byName = new Map(handlers.map((handler) => [handler.contract.name, handler]));
  }

  named(message: Message): Handler | undefined {
    return this.byName.get(typeIdIn(message.properties.headers));
  }

  /**
   * For a message from Spring or `convertAndSend`, which names no contract. Where two could be meant, it is neither.
   * `hasClassHandler` says that a handler without a contract takes the message's class, and `hasOtherHandler` that one
   * takes the message at all, other than by default.
   */
  implied(message: Message, hasClassHandler: boolean, hasOtherHandler: boolean): Handler | undefined {
    const { headers, receivedExchange: exchange = '', receivedRoutingKey: key = '' } = message.properties;
    if (contractNameIn(headers) !== undefined) return undefined;
    const possible = this.handlers.filter(
      ({ contract }) => !this.types.isUnrelated(message, typeAndSchemaOf(contract.payload).type),
    );
    const isOfClass = ({ contract }: ContractHandler): boolean => this.isOfClass(message, contract);
    const onRoute = possible.filter(({ contract }) => isOnRouteOf(contract, exchange, key));
    if (onRoute.length > 0) {
      const isOnExchange = ({ contract }: ContractHandler): boolean => contract.exchangeName === exchange;
      // Another exchange may use the same key for something else.
      const closest = hasOtherHandler
        ? onRoute.filter((each) => isOnExchange(each) || isOfClass(each))
        : preferring(onRoute, isOnExchange);
      return onlyOne(hasClassHandler ? closest.filter(isOfClass) : preferring(closest, isOfClass));
    }
    // Another key is another kind of message, however alike, unless it is only the name of the queue.
    if (exchange !== '' || hasClassHandler || message instanceof EnvelopeContent) return undefined;
    return onlyOne(this.isSole ? possible : possible.filter(isOfClass));
  }

  private isOfClass(message: Message, { payload }: Contract): boolean {
    const claimed = this.types.typeOf(message);
    return (
      isUserClass(claimed) && isUserClass(payload) && (claimed === payload || claimed.prototype instanceof payload)
    );
  }
}

function preferring<T>(items: readonly T[], isBetter: (item: T) => boolean): readonly T[] {
  return items.some(isBetter) ? items.filter(isBetter) : items;
}

function onlyOne<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}
