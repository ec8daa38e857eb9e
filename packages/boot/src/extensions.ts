import type { ClientOptions } from '#client';
import { type ApplicationContext, type Class, ContextError, type Definition, isClass, isSubclass } from '#context';
import { connectionOfBean } from './bean-connection.js';
import {
  ListenerStage,
  Logger,
  MessageConverter,
  MessageRecoverer,
  RabbitInterceptor,
  RabbitListenerErrorHandler,
} from './tokens.js';

type Found<T> = [Definition, T][];

/** A job for one bean. Any service may have a `recover` method and would swallow messages, so shape is not enough. */
interface Role<T> {
  readonly label: string;
  /** The token that the bean extends, is declared to be, or is listed under. */
  readonly type: Class<T>;
  readonly method: keyof T & string;
  /** Ends the name of a bean whose type is not recorded, as with `implements` and under tsx. */
  readonly suffix: string;
}

const ERROR_HANDLER: Role<RabbitListenerErrorHandler> = {
  label: 'error handler',
  type: RabbitListenerErrorHandler,
  method: 'handleError',
  suffix: 'ListenerErrorHandler',
};

const RECOVERER: Role<MessageRecoverer> = {
  label: 'recoverer',
  type: MessageRecoverer,
  method: 'recover',
  suffix: 'Recoverer',
};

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

  /** For listeners that name none. A bean in `reserved` serves only those that name it. */
  errorHandler(reserved: ReadonlySet<unknown>): RabbitListenerErrorHandler | undefined {
    return this.inRole(ERROR_HANDLER, reserved);
  }

  /** As `errorHandler`. */
  recoverer(reserved: ReadonlySet<unknown>): MessageRecoverer | undefined {
    return this.inRole(RECOVERER, reserved);
  }

  /** For every listener, in the order in which they start. A bean in `reserved` serves only those that name it. */
  stages(reserved: ReadonlySet<unknown>): ListenerStage[] {
    const declared = new Set<unknown>(this.context.getAll(ListenerStage));
    return this.find<ListenerStage>((value) => declared.has(value) && !reserved.has(value)).map(([, stage]) => stage);
  }

  private inRole<T>({ label, type, method, suffix }: Role<T>, reserved: ReadonlySet<unknown>): T | undefined {
    const declared = new Set<unknown>(this.context.getAll(type));
    const isMeant = (value: unknown, { name }: Definition): boolean =>
      declared.has(value) || String(name).toLowerCase().endsWith(suffix.toLowerCase());
    return only(
      this.find<T>((value, bean) => isMeant(value, bean) && has(value, method) && !reserved.has(value)),
      label,
    );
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

/** Whether a bean is a converter or the logger, or may turn out to be. */
export function mayBeNeededToConnect({ type }: Definition): boolean {
  return !type || isConverter(type.prototype) || [MessageConverter, Logger].some((base) => isSubclass(type, base));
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
