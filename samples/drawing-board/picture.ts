import { Payload, RabbitHandler, RabbitListener } from 'springhare';

const MOST_STROKES = 50_000;

/** The windows reach each other through a topic. This listens in, to tell a new window what it has missed. */
@RabbitListener({
  bindings: { queue: 'board.picture', exchange: { name: 'amq.topic', type: 'topic' }, key: 'board.*' },
})
export class Picture {
  private strokes: object[] = [];

  @RabbitHandler({ routingKey: 'board.stroke' })
  add(@Payload(Object) stroke: object): void {
    if (this.strokes.push(stroke) > MOST_STROKES) this.strokes.shift();
  }

  @RabbitHandler({ routingKey: 'board.clear' })
  clear(): void {
    this.strokes = [];
  }

  /** The question comes through the same queue, and so after every earlier stroke. */
  @RabbitHandler({ routingKey: 'board.history' })
  history(): object[] {
    return this.strokes;
  }
}
