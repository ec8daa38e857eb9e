const NAMES = {
  AMBIGUOUS_BEAN: 'AmbiguousBeanError',
  BEAN_CREATION: 'BeanCreationError',
  CIRCULAR_DEPENDENCY: 'CircularDependencyError',
  INVALID_COMPONENT: 'InvalidComponentError',
  INVALID_SETTING: 'InvalidSettingError',
  MISSING_METADATA: 'MissingMetadataError',
  NO_SUCH_BEAN: 'NoSuchBeanError',
  STANDARD_DECORATORS: 'StandardDecoratorsError',
} as const;

export type ContextErrorCode = keyof typeof NAMES;

/** A mistake in how beans are wired or configured, or the failure of one to start. */
export class ContextError extends Error {
  constructor(
    readonly code: ContextErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.name = NAMES[code];
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
