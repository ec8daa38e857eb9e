import { EventEmitter } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Acknowledgment, Component, Queue, RabbitListener } from 'springhare';

export class Job {
  id!: number;
  milliseconds!: number;
}

/** Stands for the real work. */
@Component()
export class Workbench {
  work(job: Job): Promise<void> {
    return setTimeout(job.milliseconds);
  }
}

// With a prefetch of 1, a worker gets its next job only once it has acknowledged the last.
const oneAtATime = { queuesToDeclare: new Queue('jobs'), prefetch: 1, ackMode: 'manual' };

@Component()
export class Workers extends EventEmitter {
  constructor(private readonly workbench: Workbench) {
    super();
  }

  @RabbitListener(oneAtATime)
  first(job: Job, acknowledgment: Acknowledgment): Promise<void> {
    return this.take('The first worker', job, acknowledgment);
  }

  @RabbitListener(oneAtATime)
  second(job: Job, acknowledgment: Acknowledgment): Promise<void> {
    return this.take('The second worker', job, acknowledgment);
  }

  private async take(worker: string, job: Job, acknowledgment: Acknowledgment): Promise<void> {
    await this.workbench.work(job);
    acknowledgment.ack();
    console.log(`${worker} finished job ${job.id}, which took ${job.milliseconds} ms`);
    this.emit(`finished ${job.id}`);
  }
}
