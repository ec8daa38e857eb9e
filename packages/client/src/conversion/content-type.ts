export const JSON_CONTENT = 'application/json';
export const TEXT_CONTENT = 'text/plain';
export const BYTES_CONTENT = 'application/octet-stream';
export const JAVA_CONTENT = 'application/x-java-serialized-object';
export const UTF_8 = 'UTF-8';

export type BodyFormat = 'json' | 'text' | 'bytes' | 'java' | 'unlabelled';

/** A content type in lower case, without its parameters. */
export function mediaTypeOf(contentType: string): string {
  return contentType
    .replace(/[;,].*/s, '')
    .trim()
    .toLowerCase();
}

export function formatOf(contentType: string | undefined): BodyFormat {
  if (contentType === JSON_CONTENT) return 'json';
  if (!contentType) return 'unlabelled';
  const mediaType = mediaTypeOf(contentType);
  if (/(?:^|[^a-z])json["']?$/.test(mediaType)) return 'json';
  if (/^text(?:\/|$)|[/+]xml$/.test(mediaType)) return 'text';
  if (mediaType === JAVA_CONTENT) return 'java';
  // A charset, or `undefined`, in the wrong place says nothing about the format.
  return /^(?:undefined|null|none|utf.?8|)$/.test(mediaType) ? 'unlabelled' : 'bytes';
}

/** Whether a body opens as an object or an array does, perhaps after a byte-order mark. */
export function opensAsJson(body: Buffer): boolean {
  return /^(?:\xef\xbb\xbf)?\s*(?:\{|\[\s*(?:$|[[\]{"\d-]|true|false|null))/.test(body.toString('latin1', 0, 64));
}
