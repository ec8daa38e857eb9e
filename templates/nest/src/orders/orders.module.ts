import { Module } from '@nestjs/common';
import { BillingListener } from './billing.listener';
import { OrdersController } from './orders.controller';
import { PaymentsService } from './payments.service';

@Module({ controllers: [OrdersController], providers: [BillingListener, PaymentsService] })
export class OrdersModule {}
