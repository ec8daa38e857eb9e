import { type CanActivate, type ExecutionContext, Injectable, UseGuards } from '@nestjs/common';
import type { Order } from '../../shared/order.js';
import type { Settings } from './driver.js';

@Injectable()
class KnownCustomer implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    return context.switchToRpc().getData<Order>().customer !== '';
  }
}

/** The same guard for every library, where the settings ask for one. */
export function GuardedAs({ guarded }: Settings): MethodDecorator {
  return guarded ? UseGuards(KnownCustomer) : (): void => {};
}
