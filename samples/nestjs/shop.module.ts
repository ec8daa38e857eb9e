import { Module } from '@nestjs/common';
import { SpringhareModule } from 'springhare/nest';
import { Billing } from './billing.js';
import { Checkout } from './checkout.js';

@Module({
  imports: [SpringhareModule.forRoot({ rabbitmq: { embedded: true } })], // RABBITMQ_URL takes its place
  providers: [Checkout, Billing],
})
export class ShopModule {}
