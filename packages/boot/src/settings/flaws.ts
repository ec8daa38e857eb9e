import type { PropertyValue } from '#context';
import { type Property, UNDECODED } from './layer.js';
import { isPassword } from './secrets.js';

/** A text that starts with the word `@name@`, or with `@dotted.name@`. Maven replaces these when it builds a Java service. */
export const MAVEN_TOKEN = /^(?:@[\w-]+@(?![a-zA-Z\d])|@[\w-]+\.[\w.-]+@)/;

/** Completes a sentence about why the value cannot be used. `resolved` has its placeholders filled. */
export function flawOf(property: Property, resolved: PropertyValue): string | undefined {
  const written = String(property.value);
  if (written.includes(UNDECODED) && String(resolved).includes(UNDECODED))
    return 'has bytes that are not UTF-8. Save the file as UTF-8';
  const isToken = (text: string): boolean => {
    const [token] = MAVEN_TOKEN.exec(text) ?? [];
    // `@dmin@` is as likely to be the password itself.
    return token !== undefined && written.includes(token) && (token.includes('.') || !isPassword(property.key));
  };
  if ([resolved].flat().some(isToken))
    return "is an @token@ for Maven's filtering, which does not run here. Write the value, or set it in the environment";
  return undefined;
}
