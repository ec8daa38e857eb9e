import { type ContextId, ContextIdFactory } from '@nestjs/core';
import { Injector } from '@nestjs/core/injector/injector.js';
import { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants.js';
import type { Message } from '#boot';
import { isSingleton, type NestParts, type Wrapper } from '../nest-parts.js';

/** What `@Inject(REQUEST)` gives while a message is handled. In a batch listener, `data` and `context` are arrays. */
export interface MessageRequest<Payload = unknown, Context = Message> {
  readonly data: Payload;
  readonly context: Context;
  getData(): Payload;
  getContext(): Context;
}

/** Makes a listener's request-scoped providers and enhancers for one message. */
export class MessageScope {
  private readonly injector = new Injector();
  private readonly withMoreEnhancers: Wrapper;

  constructor(
    private readonly wrapper: Wrapper,
    scoped: readonly Wrapper[],
    private readonly nest: NestParts,
  ) {
    this.withMoreEnhancers = Object.create(wrapper, { getEnhancersMetadata: { value: () => scoped } });
  }

  async open(data: unknown, context: unknown): Promise<{ instance: object; contextId: ContextId }> {
    const { injector, wrapper } = this;
    const { host } = wrapper;
    const request: MessageRequest<unknown, unknown> = { data, context, getData: () => data, getContext: () => context };
    const contextId = ContextIdFactory.getByRequest(request);
    // With this, ContextIdFactory.getByRequest leads the application's own code to the same providers.
    Object.defineProperty(request, REQUEST_CONTEXT_ID, { value: contextId });
    const provided = wrapper.isDependencyTreeDurable() ? contextId.payload : Object.assign(request, contextId.payload);
    this.nest.moduleRef.registerRequestByContextId(provided, contextId);
    await injector.loadEnhancersPerContext(this.withMoreEnhancers, contextId, wrapper);
    const collection = host.controllers.get(wrapper.token) === wrapper ? host.controllers : host.providers;
    if (!isSingleton(wrapper))
      return {
        contextId,
        instance: await injector.loadPerContext(wrapper.instance, host, collection, contextId, wrapper),
      };
    await injector.loadEnhancersPerContext(wrapper, contextId, wrapper);
    return { contextId, instance: wrapper.instance };
  }
}
