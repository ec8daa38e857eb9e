import { once } from 'node:events';
import { RabbitAdmin, RabbitApplication, RabbitTemplate } from 'springhare';
import { Mail, Mailer, MailServer } from './mail.js';

const app = await RabbitApplication.run({
  components: [MailServer, Mailer],
  // The log would repeat what this program prints.
  rabbitmq: { embedded: true, logLevel: 'silent' },
});
const server = app.get(MailServer);
const admin = app.get(RabbitAdmin);
app.events.on('retried', ({ attempt, delay }) => console.log(`Attempt ${attempt} failed; the next is in ${delay} ms`));

server.isUp = false;
const parked = once(app.events, 'parked');
await app.get(RabbitTemplate).convertAndSend('mail', new Mail('ada@example.com'));
await parked;
for (const { error } of await admin.listParked('mail')) console.log(`Parked: ${error}`);

server.isUp = true;
const delivered = once(server, 'delivered');
console.log(`The server is back. Mails replayed: ${await admin.replayParked('mail')}`);
const [mail] = await delivered;
console.log(`Delivered to ${mail.to}`);

await app.close();
