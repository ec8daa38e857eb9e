// These tests import nothing but packages, so that the install tests can run them under another Nest.
import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { RabbitApplication, RabbitListener, RabbitTemplate } from 'springhare';
import { SpringhareModule } from 'springhare/nest';
import { RabbitTest } from 'springhare/testing';
import { onTestFinished } from 'vitest';

export class Order {
  constructor(readonly id: number) {}
}

export const EMBEDDED = { rabbitmq: { embedded: true }, settings: false };

export function builder({ imports = [], ...metadata }, options = {}) {
  return Test.createTestingModule({ imports: [...imports, SpringhareModule.forRoot(options)], ...metadata });
}

/** With the test kit. `module` is a list of providers, or a module's metadata. */
export async function start(module, options = {}) {
  const nest = builder(Array.isArray(module) ? { providers: module } : module, options);
  const rabbit = await RabbitTest.start({ nest, timeout: 20_000 });
  onTestFinished(() => rabbit.close());
  return rabbit;
}

export function moduleOf(metadata, name = 'AModule') {
  @Module(metadata)
  class Named {}
  return Object.defineProperty(Named, 'name', { value: name });
}

/** Without the test kit. */
export async function boot(metadata, logger = false) {
  const app = await NestFactory.createApplicationContext(moduleOf(metadata), { logger, abortOnError: false });
  // Nest would run every hook again.
  onTestFinished(() => app.get(RabbitApplication).health().live && app.close());
  return app;
}

export const QUEUE = { queuesToDeclare: 'q' };
export const send = (rabbit, payload = new Order(1), options = {}) =>
  rabbit.template.convertAndSend('', 'q', payload, options);
export const ask = (rabbit, payload = new Order(1), options = {}) =>
  rabbit.template.convertSendAndReceive('', 'q', payload, options);

/** A provider whose one handler has these decorators. */
export function listener(handle, decorators = [], options = {}) {
  const all = (target, member, descriptor) => {
    for (const decorate of decorators) decorate(target, member, descriptor);
  };
  @Injectable()
  class Listener {
    constructor(private readonly rabbit: RabbitTemplate) {}
    @all @RabbitListener({ ...QUEUE, ...options }) take(order: Order) {
      return handle(order, this.rabbit);
    }
  }
  return Listener;
}

export const fail = () => {
  throw new Error('out of stock');
};
