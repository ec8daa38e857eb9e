/** Control characters steer a terminal, separators start a line, and the bidirectional ones reorder what is shown. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text from outside, such as a name or an error, as one line that a terminal or a log only shows. */
export function printableLine(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/** As `printableLine`, but it keeps line feeds and tabs. In JSON the escapes stand for the same characters. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => ('\n\t'.includes(character) ? character : escaped(character)));
}
