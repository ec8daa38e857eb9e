import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { Autowired, Component, RabbitApplication, RabbitHandler, RabbitListener, RabbitTemplate } from 'springhare';

export class Order {
  id!: string;
}

@RabbitListener({ queuesToDeclare: 'orders.placed' })
export class Warehouse {
  readonly packed = new Set<string>();

  @RabbitHandler(Order) pack(order: Order): void {
    this.packed.add(order.id);
  }
}

@Component()
export class OrderApi {
  @Autowired(RabbitApplication) private readonly app!: RabbitApplication;
  @Autowired(RabbitTemplate) private readonly rabbit!: RabbitTemplate;
  @Autowired(Warehouse) private readonly warehouse!: Warehouse;

  readonly server: Server = createServer((request, response) => {
    this.route(request).then(
      ([status, body]) => respond(response, status, body),
      () => respond(response, 503, { error: 'The order was not accepted. Try again.' }),
    );
  });

  private async route({ method, url = '' }: IncomingMessage): Promise<[status: number, body: object]> {
    if (url === '/health') {
      const health = this.app.health();
      return [health.ready ? 200 : 503, health];
    }
    const [, id] = /^\/orders\/([\w-]+)$/.exec(url) ?? [];
    if (id === undefined) return [404, { error: 'Use /orders/ID or /health.' }];
    if (method !== 'PUT') return [200, { id, packed: this.warehouse.packed.has(id) }];
    // The send resolves when the broker has the order, so 202 is a promise that can be kept.
    await this.rabbit.convertAndSend('orders.placed', Object.assign(new Order(), { id }));
    return [202, { id }];
  }
}

function respond(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
