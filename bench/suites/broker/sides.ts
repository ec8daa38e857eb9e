import type { Bench, BrokerKind, Row, Run } from '../../harness/index.js';

export function onBoth(run: (bench: Bench, kind: BrokerKind) => ReturnType<Run>): Row['sides'] {
  return { Springhare: (bench) => run(bench, 'bundled'), RabbitMQ: (bench) => run(bench, 'rabbitmq') };
}
