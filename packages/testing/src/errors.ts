import { AmqpError } from '#client';

export type TestErrorCode =
  'NOT_IDLE' | 'EXPECTATION_FAILED' | 'UNEXPECTED_FAILURE' | 'NEEDS_BUNDLED_BROKER' | 'TEST_CLOSED';

/** Why the test kit fails a test. */
export class RabbitTestError extends AmqpError {
  constructor(code: TestErrorCode, message: string, options?: ErrorOptions) {
    super(code, message, options);
  }
}

const MOST_LINES = 20;

/** A list in an error's message. Of a long one, the last lines. */
export function listed<T>(lines: readonly T[], tell: (line: T) => string = String): string {
  const omitted = lines.length > MOST_LINES ? [`(${lines.length - MOST_LINES} earlier ones are left out)`] : [];
  return [...omitted, ...lines.slice(-MOST_LINES).map(tell)].map((line) => `\n  - ${line}`).join('');
}
