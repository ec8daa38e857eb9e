import { DefinitionsFileError } from '#conventions';
import { InvalidSettingError } from '../../access/index.js';
import { ReplyError } from '../../model/errors.js';

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly error: string,
    reason: string,
    private readonly headers: Record<string, string> = {},
  ) {
    super(reason);
  }

  toResponse(): Response {
    return Response.json({ error: this.error, reason: this.message }, { status: this.status, headers: this.headers });
  }
}

export function badRequest(reason: string): ApiError {
  return new ApiError(400, 'bad_request', reason);
}

export function notAuthorised(reason: string): ApiError {
  return new ApiError(401, 'not_authorised', reason);
}

export function unavailable(reason: string): ApiError {
  return new ApiError(503, 'service_unavailable', reason);
}

/** RabbitMQ gives a reason only where the path itself does not name what is missing. */
export function notFound(reason?: string): ApiError {
  return new ApiError(404, reason ? 'not_found' : 'Object Not Found', reason ?? 'Not Found');
}

export function found<T>(value: T | undefined, reason?: string): T {
  if (value === undefined) throw notFound(reason);
  return value;
}

export function toApiError(error: unknown, log: { report(error: unknown): void }): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof InvalidSettingError || error instanceof DefinitionsFileError) return badRequest(error.message);
  if (error instanceof ReplyError) {
    if (error.code === 'CONNECTION_FORCED') return unavailable(error.reason);
    if (error.code === 'ACCESS_REFUSED' || error.code === 'NOT_ALLOWED') return notAuthorised(error.message);
    return error.code === 'NOT_FOUND' ? notFound(error.reason) : badRequest(error.reason);
  }
  log.report(error);
  return new ApiError(500, 'internal_server_error', "The server's log has the cause.");
}
