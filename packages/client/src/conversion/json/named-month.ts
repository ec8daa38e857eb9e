const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /;
const MONTH = `(?<month>${MONTHS.join('|')})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`;
const DAY = String.raw`(?<day>\d\d?)`;
const YEAR = String.raw`(?<year>\d{4})`;
const TIME = String.raw`(?<hour>\d\d?)(?<rest>:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?(?<half>[ap])m)?`;
/** Letters such as CST stand for several zones. */
const ZONE = String.raw`(?: ?(?:gmt|utc?|z))?(?: ?(?<offset>[+-]\d\d:?\d\d))?(?: \([^)]*\))?`;

const FORMS = [
  // HTTP and mail
  `${DAY}[ -]${MONTH}[ -]${YEAR}(?:,? ${TIME})?${ZONE}`,
  // JavaScript and Gson
  `${MONTH} ${DAY},? ${YEAR}(?:,? ${TIME})?${ZONE}`,
  // C and Java
  `${MONTH} ${DAY} ${TIME}${ZONE} ${YEAR}`,
].map((form) => new RegExp(`^${form}$`));

/** A date that names its month in English, written with its year first. `Date.parse` guesses, and in the machine's zone. */
export function withYearFirst(text: string): string | undefined {
  const plain = text.toLowerCase().replace(/\s+/g, ' ').replace(WEEKDAY, '');
  const parts = FORMS.map((form) => form.exec(plain)?.groups).find(Boolean);
  if (!parts) return undefined;
  const { year, month = '', day, hour = '0', rest = ':00', half, offset = '' } = parts;
  const hours = half ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : hour;
  return `${year}-${MONTHS.indexOf(month) + 1}-${day} ${hours}${rest}${offset}`;
}
