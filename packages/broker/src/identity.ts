import { hostname } from 'node:os';

/** The RabbitMQ whose behaviour this broker matches, and which it gives as its version to clients. */
export const RABBITMQ_VERSION = '4.2.5';

export const CLUSTER_NAME = `springhare@${hostname()}`;
