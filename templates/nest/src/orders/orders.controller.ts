import { BadRequestException, Body, Controller, HttpCode, HttpStatus, Inject, Post } from '@nestjs/common';
import { RabbitTemplate, ValidationError } from 'springhare';
import { type Order, OrderPlaced } from './contracts';

@Controller('orders')
export class OrdersController {
  // tsc records the type by itself. Naming it lets the code run under tsx and esbuild too.
  constructor(@Inject(RabbitTemplate) private readonly rabbit: RabbitTemplate) {}

  @Post()
  @HttpCode(HttpStatus.ACCEPTED)
  async place(@Body() order: Order | undefined): Promise<void> {
    if (!order) throw new BadRequestException('Send the order as JSON.');
    try {
      await this.rabbit.publish(OrderPlaced, { id: order.id, cents: order.cents });
    } catch (error) {
      // The contract checks the order before it is sent.
      throw error instanceof ValidationError ? new BadRequestException(error.message) : error;
    }
  }
}
