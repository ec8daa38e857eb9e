import { Component, Queue, RabbitListener, RabbitTemplate } from 'springhare';

export class Post {
  author!: string;
  text!: string;
  /** The same when a page sends a post again. */
  key!: string;
}

export interface Line extends Post {
  id: number;
  at: Date;
}

@Component()
export class ChatRoom {
  private lines: Line[] = [];
  /** Above those of an earlier run, which an open page may still show. */
  private lastId = Date.now();

  constructor(private readonly rabbit: RabbitTemplate) {}

  @RabbitListener({ queuesToDeclare: [new Queue('chat.posts')] })
  async post({ author, text, key }: Post): Promise<void> {
    if (this.lines.some((line) => line.key === key)) return;
    const line = { id: ++this.lastId, at: new Date(), author, text, key };
    this.lines = [...this.lines.slice(-49), line];
    // Pages see this as /topic/chat.lines. It is no error if none is open.
    await this.rabbit.convertAndSend('amq.topic', 'chat.lines', line, { mandatory: false });
  }

  /** The return value goes to the page's reply-to. */
  @RabbitListener({ queuesToDeclare: [new Queue('chat.history')] })
  history(): Line[] {
    return this.lines;
  }
}
