import type { Contract, PayloadInputOf, ReplyOf, RequestContract } from '../contract/contract.js';
import type { RequestOptions, SendOptions } from './send-options.js';
import type { Settled } from './settled.js';

/** What a template can do with a contract. */
export interface ContractTemplate {
  /**
   * Validates the payload, and sends it where the contract says. It resolves and rejects as `convertAndSend` does.
   * @example await rabbit.publish(OrderPlaced, { id: 7 }, { delay: 1000 });
   */
  publish<C extends Contract, Then = unknown>(
    contract: C,
    payload: Settled<Then> & PayloadInputOf<C>,
    options?: SendOptions,
  ): Promise<void>;

  /**
   * Like `publish`, and resolves to the handler's answer, as the contract's `reply` reads it.
   * @example const quote = await rabbit.request(GetQuote, { sku: 'chair' });
   */
  request<C extends RequestContract, Then = unknown>(
    contract: C,
    payload: Settled<Then> & PayloadInputOf<C>,
    options?: RequestOptions,
  ): Promise<ReplyOf<C>>;
}
