import { EventEmitter } from 'node:events';
import {
  Bean,
  BindingBuilder,
  Configuration,
  Declarables,
  FanoutExchange,
  Message,
  Queue,
  RabbitHandler,
  RabbitListener,
} from 'springhare';

export const DESKS = ['news.print', 'news.radio', 'news.web'];

@Configuration()
export class NewsTopology {
  @Bean()
  news(): Declarables {
    const exchange = new FanoutExchange('news');
    const queues = DESKS.map((name) => new Queue(name));
    return new Declarables(exchange, ...queues, ...queues.map((queue) => BindingBuilder.bind(queue).to(exchange)));
  }
}

@RabbitListener({ queues: DESKS })
export class Newsroom extends EventEmitter {
  #copies = 0;

  @RabbitHandler()
  hear(headline: string, message: Message): void {
    console.log(`${message.properties.consumerQueue} heard: ${headline}`);
    if (++this.#copies % DESKS.length === 0) this.emit('spread');
  }
}
