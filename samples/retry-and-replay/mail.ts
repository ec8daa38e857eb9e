import { EventEmitter } from 'node:events';
import { Component, RabbitListener } from 'springhare';

export class Mail {
  constructor(readonly to: string) {}
}

/** Stands for a service that is sometimes down. */
@Component()
export class MailServer extends EventEmitter {
  isUp = true;

  async deliver(mail: Mail): Promise<void> {
    if (!this.isUp) throw new Error('The mail server is down');
    this.emit('delivered', mail);
  }
}

@Component()
export class Mailer {
  constructor(private readonly server: MailServer) {}

  /** Between its attempts a failed mail waits in the broker, so it does not hold up the next one. */
  @RabbitListener({ queuesToDeclare: 'mail', retry: { maxAttempts: 3, initialInterval: 250, blocking: false } })
  send(mail: Mail): Promise<void> {
    return this.server.deliver(mail);
  }
}
