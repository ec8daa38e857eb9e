import { Controller, Injectable, Logger, Module, Param, ParseIntPipe, Post } from '@nestjs/common';
import { RabbitHandler, RabbitListener, RabbitTemplate } from 'springhare';
import { SpringhareModule } from 'springhare/nest';
import { type Order, OrderPlaced } from './contracts.js';

@Controller('orders')
export class OrdersController {
  constructor(private readonly rabbit: RabbitTemplate) {}

  @Post(':id')
  place(@Param('id', ParseIntPipe) id: number): Promise<void> {
    return this.rabbit.publish(OrderPlaced, { id, cents: 1999 });
  }
}

@Injectable()
@RabbitListener({ queuesToDeclare: 'receipts' })
export class Receipts {
  @RabbitHandler(OrderPlaced)
  mail(order: Order): void {
    Logger.log(`Mailed the receipt for order ${order.id}`, 'Receipts');
  }
}

@Module({ imports: [SpringhareModule.forRoot({})], controllers: [OrdersController], providers: [Receipts] })
export class WebModule {}
