const ORDERS = `import { Component, RabbitListener, RabbitTemplate, Value } from 'springhare';

export class Order {
  constructor(readonly id: number) {}
}

@Component()
export class Checkout {
  constructor(
    private readonly rabbit: RabbitTemplate,
    @Value('\${shop.remind-after}') private readonly remindAfter: number,
  ) {}

  async place(order: Order): Promise<void> {
    await this.rabbit.convertAndSend('orders', 'placed', order);
    await this.rabbit.convertAndSend('orders', 'reminder', order, { delay: this.remindAfter });
  }
}

@Component()
export class Notifications {
  @RabbitListener({ bindings: { queue: 'orders.placed', exchange: 'orders', key: 'placed' } })
  confirm(order: Order): void {
    console.log(\`Order \${order.id} is confirmed\`);
  }

  @RabbitListener({ bindings: { queue: 'orders.reminders', exchange: 'orders', key: 'reminder' } })
  remind(order: Order): void {
    console.log(\`Order \${order.id} gets a reminder\`);
  }
}

export const components = [Checkout, Notifications];
`;

const MAIN = `import { RabbitApplication } from 'springhare';
import { Checkout, components, Order } from './orders.js';

// The bundled broker runs only if no address is set, in RABBITMQ_URL or in application.yml.
const app = await RabbitApplication.run({ components, rabbitmq: { embedded: true } });
console.log('The service is running. Ctrl+C stops it.');

await app.get(Checkout).place(new Order(1));
`;

const TEST = `import { rabbitTest } from 'springhare/testing/vitest';
import { Checkout, components, Order } from './orders.js';

const MINUTE = 60_000;
const test = rabbitTest({ components, properties: { 'shop.remind-after': 30 * MINUTE } });

test('an order is confirmed at once, and gets a reminder half an hour later', async ({ rabbit }) => {
  await rabbit.get(Checkout).place(new Order(7));
  await rabbit.expectHandled({ type: Order, queue: 'orders.placed' });

  await rabbit.clock.advance(29 * MINUTE);
  await rabbit.expectHandled({ queue: 'orders.reminders', times: 0 });

  await rabbit.clock.advance(MINUTE);
  await rabbit.expectHandled({ type: Order, queue: 'orders.reminders', where: (order) => order.id === 7 });
});
`;

const SETTINGS = `shop:
  remind-after: 2000 # milliseconds

# spring:
#   rabbitmq:
#     addresses: rabbit.example.com:5672
#     username: shop
#     password: \${RABBIT_PASSWORD}
`;

const README = `A service on Springhare.

| Command | What it does |
|---|---|
| \`npm install\` | Installs what it needs |
| \`npm start\` | Compiles and runs it: on the bundled broker, or on the RabbitMQ of \`RABBITMQ_URL\` |
| \`npm test\` | Runs its test on a private broker |

The components are in \`src/orders.ts\`, and the manual is in \`node_modules/springhare/docs\`.
`;

const TSCONFIG = {
  compilerOptions: {
    target: 'es2022',
    module: 'nodenext',
    strict: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
    skipLibCheck: true,
    rootDir: 'src',
    outDir: 'dist',
  },
  include: ['src'],
};

export interface Project {
  readonly name: string;
  /** What `package.json` says of each package. */
  readonly springhare: string;
  readonly typescript: string;
  readonly vitest: string;
}

const json = (value: object): string => `${JSON.stringify(value, undefined, 2)}\n`;

/** A new project's files, by path. They are text here, since npm leaves some kinds of file out of a package. */
export function filesOf({ name, springhare, typescript, vitest }: Project): Record<string, string> {
  return {
    'package.json': json({
      name,
      private: true,
      type: 'module',
      scripts: { build: 'tsc', prestart: 'tsc', start: 'node dist/main.js', test: 'vitest run --dir src' },
      dependencies: { springhare },
      devDependencies: { typescript, vitest },
    }),
    'tsconfig.json': json(TSCONFIG),
    'application.yml': SETTINGS,
    '.gitignore': 'node_modules\ndist\n',
    'README.md': `# ${name}\n\n${README}`,
    'src/main.ts': MAIN,
    'src/orders.ts': ORDERS,
    'src/orders.test.ts': TEST,
  };
}
