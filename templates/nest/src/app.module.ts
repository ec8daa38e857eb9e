import { Module } from '@nestjs/common';
import { SpringhareModule } from 'springhare/nest';
import { OrdersModule } from './orders/orders.module';

@Module({
  // The embedded broker runs only if RABBITMQ_URL is not set, and never under NODE_ENV=production.
  imports: [SpringhareModule.forRoot({ rabbitmq: { embedded: true } }), OrdersModule],
})
export class AppModule {}
