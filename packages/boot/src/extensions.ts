import type { ClientOptions, ListenerDefaults } from '#client';
import { type ApplicationContext, type Class, ContextError, type Definition, isClass, isSubclass } from '#context';
import { connectionOfBean } from './bean-connection.js';
import { type MessageConverter, MessageRecoverer, RabbitInterceptor, RabbitListenerErrorHandler } from './tokens.js';

type Found<T> = [Definition, T][];

/** The application's beans that plug into a connection: those with no `@OnConnection`, and those with its name. */
export class Extensions {
  private readonly used = new Set<unknown>();
  private readonly newcomers: () => Found<unknown>;

  constructor(
    private readonly context: ApplicationContext,
    private readonly connection: string,
  ) {
    this.newcomers = context.newcomers();
  }

  /** Options that are set explicitly win over beans. */
  withConverters(options: ClientOptions): ClientOptions {
    for (const given of [options.messageConverter, ...Object.values(options.converters ?? {})]) this.used.add(given);
    const found = this.takeNew<MessageConverter>(isConverter);
    const forType = (type?: string): MessageConverter | undefined =>
      only(
        found.filter(([, converter]) => converter.contentType === type),
        `converter${type ? ` for ${type}` : ''}`,
      );
    const typed = found.flatMap(([, { contentType }]) => (contentType ? [[contentType, forType(contentType)]] : []));
    const converters = { ...Object.fromEntries(typed), ...options.converters };
    return { ...options, messageConverter: options.messageConverter ?? forType(), converters };
  }

  /** The interceptor beans that have started since the last call, and are not among `known`. */
  newInterceptors(known: readonly RabbitInterceptor[]): RabbitInterceptor[] {
    const found = this.find<RabbitInterceptor>(isInterceptor, this.newcomers()).map(([, interceptor]) => interceptor);
    return found.filter((interceptor) => !known.includes(interceptor));
  }

  refuseLateConverters(): void {
    const [late] = this.takeNew(isConverter);
    if (!late) return;
    throw new ContextError(
      'CIRCULAR_DEPENDENCY',
      `${late[0].label} is a message converter, which the connection needs, and it or its class depends on the ` +
        'connection, the Logger or your inversify container. Move it to a class that does not, or give it as rabbitmq.messageConverter.',
    );
  }

  /** The error handler and recoverer for listeners that name none. A bean in `reserved` serves those that name it. */
  listenerDefaults(given: ListenerDefaults, reserved: ReadonlySet<unknown>): ListenerDefaults {
    // Any service may have a `recover` method, and would then swallow failed messages. So the shape is not enough.
    const pick = <T>(type: Class<T>, method: string, name: RegExp, role: string): T | undefined => {
      const declared = new Set<unknown>(this.context.getAll(type));
      const fits = (value: unknown, bean: Definition): boolean =>
        has(value, method) && !reserved.has(value) && (declared.has(value) || name.test(String(bean.name)));
      return only(this.find<T>(fits), role);
    };
    return {
      errorHandler:
        given.errorHandler ??
        pick(RabbitListenerErrorHandler, 'handleError', /listenerErrorHandler$/i, 'error handler'),
      recoverer: given.recoverer ?? pick(MessageRecoverer, 'recover', /recoverer$/i, 'recoverer'),
    };
  }

  private takeNew<T>(fits: (value: unknown) => boolean): Found<T> {
    const found = this.find<T>((value) => fits(value) && !this.used.has(value));
    for (const [, value] of found) this.used.add(value);
    return found;
  }

  private find<T>(
    fits: (value: unknown, bean: Definition) => boolean,
    among: Iterable<[Definition, unknown]> = this.context.started,
  ): Found<T> {
    const found: Found<T> = [];
    for (const [bean, value] of among) {
      if (bean.source.kind === 'builtIn' || !fits(value, bean) || found.some(([, known]) => known === value)) continue;
      if ((connectionOfBean(bean) ?? this.connection) === this.connection) found.push([bean, value as T]);
    }
    return found;
  }
}

/** Whether a bean's class shows that it is an interceptor, so that it can start before the first send. */
export function declaresInterceptor({ type }: Definition): boolean {
  return isClass(type) && (isInterceptor(type.prototype) || isSubclass(type, RabbitInterceptor));
}

function isConverter(value: unknown): boolean {
  return has(value, 'toMessage') && has(value, 'fromMessage');
}

function isInterceptor(value: unknown): boolean {
  return has(value, 'aroundSend') || has(value, 'aroundHandle');
}

/** `in` keeps out a proxy that answers to any name, such as a mock or an RPC client. */
function has(value: unknown, method: string): boolean {
  return (
    Object(value) === value && method in (value as object) && typeof Reflect.get(value as object, method) === 'function'
  );
}

function only<T>(found: Found<T>, role: string): T | undefined {
  const primary = found.filter(([bean]) => bean.primary);
  const candidates = primary.length > 0 ? primary : found;
  if (candidates.length < 2) return candidates[0]?.[1];
  const labels = candidates.map(([bean]) => bean.label).join(', ');
  throw new ContextError('AMBIGUOUS_BEAN', `Several beans could be the ${role}: ${labels}. Mark one @Primary().`);
}
