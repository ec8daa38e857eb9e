/** Printable ASCII but for the quote and the backslash, which every encoding and every setting reads alike. */
const PLAIN = /^[ -&(-[\]-~]*$/;

/** `base64` must be what `Buffer` has made. */
export const bytesLiteral = (base64: string): string => `decode('${base64}', 'base64')`;

/** Text as a part of a statement. Nothing is escaped, so nothing depends on how the server reads an escape. */
export function textLiteral(text: string): string {
  return PLAIN.test(text) ? `'${text}'` : `convert_from(${bytesLiteral(Buffer.from(text).toString('base64'))}, 'UTF8')`;
}
