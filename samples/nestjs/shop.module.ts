import { Inject, Injectable, Module, type OnApplicationShutdown, type OnModuleDestroy } from '@nestjs/common';
import { Autowired, RabbitApplication, RabbitHandler, RabbitListener, RabbitTemplate } from 'springhare';

export class Reservation {
  constructor(readonly quantity: number = 0) {}
}

/** A Nest provider that a Springhare listener uses. */
@Injectable()
export class Inventory {
  stock = 10;
}

@RabbitListener({ queuesToDeclare: 'inventory.reserve' })
export class Reservations {
  constructor(@Autowired(Inventory) private readonly inventory: Inventory) {}

  @RabbitHandler(Reservation) reserve({ quantity }: Reservation): boolean {
    if (quantity > this.inventory.stock) return false;
    this.inventory.stock -= quantity;
    return true;
  }
}

/** A Nest provider that uses Springhare's template. */
@Injectable()
export class Checkout {
  constructor(@Inject(RabbitTemplate) private readonly rabbit: RabbitTemplate) {}

  reserve(quantity: number): Promise<boolean> {
    return this.rabbit.convertSendAndReceive<boolean>('', 'inventory.reserve', new Reservation(quantity));
  }
}

@Module({
  providers: [
    Inventory,
    Checkout,
    {
      provide: RabbitApplication,
      inject: [Inventory],
      useFactory: (inventory: Inventory): Promise<RabbitApplication> =>
        RabbitApplication.run({
          components: [Reservations],
          instances: [[Inventory, inventory]],
          rabbitmq: { embedded: true },
          shutdownHooks: false,
        }),
    },
    {
      provide: RabbitTemplate,
      inject: [RabbitApplication],
      useFactory: (app: RabbitApplication): RabbitTemplate => app.get(RabbitTemplate),
    },
  ],
})
export class ShopModule implements OnModuleDestroy, OnApplicationShutdown {
  constructor(@Inject(RabbitApplication) private readonly app: RabbitApplication) {}

  /** Handlers finish while the providers that they use still work. */
  onModuleDestroy(): Promise<void> {
    return this.app.listeners.stop();
  }

  onApplicationShutdown(): Promise<void> {
    return this.app.close();
  }
}
