import { differences } from '../play/content.js';
import { ALTERED } from '../play/ledger.js';
import { EXCHANGE, KEY } from '../situation/queue.js';

const BY_THE_BROKER = /^x-delivery-count$/;
const BY_DEAD_LETTERING = /^x-(delivery-count|death|(first|last)-death-\w+)$/;
const BY_PARKING =
  /^x-(delivery-count|death|(first|last)-death-\w+|exception-\w+|original-\w+)$|^springhare-(undelivered|parked-at)$/;

export function checkArrival({ situation, ledger }, account, message): void {
  const { receivedExchange: exchange, receivedRoutingKey: routingKey } = message.properties;
  const added = account.mended ? BY_DEAD_LETTERING : BY_THE_BROKER;
  for (const difference of differences(situation, account, { message, exchange, routingKey }, added)) {
    ledger.fault(ALTERED, `In the handler, ${difference}`, [account]);
  }
}

/** Only a listing says where a message was first sent. */
export function checkParked({ situation, ledger }, account, parked): void {
  for (const difference of differences(
    situation,
    account,
    { exchange: EXCHANGE, routingKey: KEY, ...parked },
    BY_PARKING,
  )) {
    ledger.fault(ALTERED, `When parked, ${difference}`, [account]);
  }
}
