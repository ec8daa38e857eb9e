import { Bean, Component, Configuration, MessageType, Queue, RabbitListener, SendTo, Type } from 'springhare';

// The ids are the Java classes' names, which Spring writes into the __TypeId__ header and reads from it.
@MessageType('com.example.shop.ShipmentRequest')
export class ShipmentRequest {
  orderId!: number;
  @Type(() => Date) placedAt!: Date;
  /** A `BigDecimal` keeps its digits in a string. */
  @Type(() => String) total!: string;
}

@MessageType('com.example.shop.Shipment')
export class Shipment {
  constructor(
    readonly orderId: number,
    readonly trackingCode: string,
  ) {}
}

@Configuration()
export class ShippingTopology {
  @Bean()
  shipments(): Queue {
    return new Queue('shipping.shipments');
  }
}

@Component()
export class Shipping {
  /** The result goes to the caller if one waits for it, and otherwise to the queue that the Java service hears. */
  @RabbitListener({ queuesToDeclare: 'shipping.requests' })
  @SendTo('shipping.shipments')
  ship({ orderId, placedAt }: ShipmentRequest): Shipment {
    return new Shipment(orderId, `SH-${placedAt.getUTCFullYear()}-${orderId}`);
  }
}
