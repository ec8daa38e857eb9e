/** Totals since a queue, a channel or a vhost began, from which rates are worked out. */
export class Counters {
  publish = 0;
  confirm = 0;
  deliver = 0;
  deliverNoAck = 0;
  get = 0;
  getNoAck = 0;
  getEmpty = 0;
  redeliver = 0;
  ack = 0;
  returnUnroutable = 0;
  dropUnroutable = 0;

  countDelivery(pushed: boolean, noAck: boolean, redelivered: boolean): void {
    if (redelivered) this.redeliver++;
    if (pushed && noAck) this.deliverNoAck++;
    else if (pushed) this.deliver++;
    else if (noAck) this.getNoAck++;
    else this.get++;
  }
}
