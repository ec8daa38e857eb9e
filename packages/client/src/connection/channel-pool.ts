import { Fifo } from '../support/fifo.js';
import type { Channel } from './channel.js';

const MAX_CHANNELS = 32;

/** Lends a channel to one operation at a time, since the broker answers a mistake by closing the whole channel. */
export class ChannelPool {
  private readonly idle: Channel[] = [];
  private readonly waiting = new Fifo<() => void>();
  private lent = 0;

  constructor(private readonly openChannel: () => Promise<Channel>) {}

  async use<T>(operation: (channel: Channel) => Promise<T>): Promise<T> {
    if (this.lent < MAX_CHANNELS) this.lent++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    let channel = this.idle.pop();
    try {
      if (!channel?.open) channel = await this.openChannel();
      return await operation(channel);
    } finally {
      if (channel?.open) this.idle.push(channel);
      const next = this.waiting.shift();
      if (next) next();
      else this.lent--;
    }
  }
}
