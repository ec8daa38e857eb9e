import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { Message } from 'springhare';

@Injectable()
export class TenantGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const message = context.switchToRpc().getContext<Message>();
    return message.properties.getHeader('tenant') === 'acme';
  }
}
