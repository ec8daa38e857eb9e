import { EyeOff } from 'lucide';
import type { VNode } from 'preact';
import { Card, Empty, type Parent } from './basics.js';

/** Stands for what cannot be done safely on RabbitMQ. Its children say why. */
export function Absent({ children }: Parent): VNode {
  return (
    <Card>
      <Empty icon={EyeOff} title="Not on RabbitMQ">
        {children}
      </Empty>
    </Card>
  );
}
