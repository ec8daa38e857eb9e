// One instance of a shop that places orders without end, until its standard input closes.
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Database,
  type ListenerStage,
  Payload,
  RabbitApplication,
  RabbitListener,
  RabbitTemplate,
  Scheduler,
} from 'springhare';

const [name, rabbitUrl, databaseUrl] = process.argv.slice(2) as [string, string, string];
const say = (text: string) => void writeSync(1, `${text}\n`);
let db: Database;
let rabbit: RabbitTemplate;
let scheduler: Scheduler;

const takeEffect = (step: string, id: string) => db.query('insert into effects values ($1, $2)', [id, step]);
const counting: ListenerStage = {
  handle({ queue }, next) {
    say(`delivered ${queue}`);
    return next();
  },
};
const listening = { inbox: true, concurrency: 4, stages: [counting], autoStartup: false };

class Shop {
  @RabbitListener({ ...listening, queuesToDeclare: 'bill' })
  async bill(@Payload(Object) { id }: { id: string }): Promise<void> {
    await takeEffect('bill', id);
    await rabbit.convertAndSend('', 'ship', { id });
  }

  @RabbitListener({ ...listening, queuesToDeclare: 'ship' })
  async ship(@Payload(Object) { id }: { id: string }): Promise<void> {
    await takeEffect('ship', id);
  }

  @RabbitListener({ ...listening, queuesToDeclare: 'remind' })
  async remind(@Payload(Object) { id }: { id: string }): Promise<void> {
    await takeEffect('remind', id);
  }
}

const app = await RabbitApplication.run({
  components: [Shop],
  settings: false,
  rabbitmq: { url: rabbitUrl, logLevel: 'warn', reconnect: { maxInterval: 500 } },
  database: { url: databaseUrl },
});
[db, rabbit, scheduler] = [app.get(Database), app.get(RabbitTemplate), app.get(Scheduler)];
await app.listeners.start();

let placed = 0;
let isOpen = true;
process.stdin.resume().on('end', () => {
  isOpen = false;
});

async function placeOrders(): Promise<void> {
  while (isOpen) {
    const id = `${name}-${++placed}`;
    const changeOfMind = placed % 5 === 0 ? new Error('Changed my mind') : undefined;
    try {
      await db.transaction(async () => {
        await db.query('insert into orders values ($1)', [id]);
        await rabbit.convertAndSend('', 'bill', { id });
        await scheduler.schedule('', 'remind', { id }, { id, delay: 100 });
        // Leaves time for a kill to fall inside the transaction.
        await sleep(20);
        if (changeOfMind) throw changeOfMind;
      });
      say(`committed ${id}`);
    } catch (error) {
      say(`${error === changeOfMind ? 'rolledBack' : 'failed'} ${id}`);
    }
    await sleep(40);
  }
}

say('ready');
await Promise.all([placeOrders(), placeOrders()]);
say('closedShop');
