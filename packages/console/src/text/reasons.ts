/** RabbitMQ's terms, which the bundled broker uses too, and what they mean. */
const TERMS: [RegExp, string][] = [
  [/^(Not_Authorized|Login failed)$/, 'The username or the password is wrong, or this user may not log in from here.'],
  [/^Not management user$/, 'This user has none of the tags that the console needs, such as management.'],
  [/^Not administrator user$/, 'That needs the tag administrator.'],
  [/^Not monitor user$/, 'That needs the tag monitoring.'],
  [/^Not Found$/, 'It does not exist, or no longer does.'],
  [/^vhost_or_user_not_found$/, 'The user or the virtual host no longer exists.'],
  [/^(queue|exchange|vhost)_not_found$/, 'The $1 no longer exists.'],
  [/\{value_negative,(-\d+)\}/, 'it must not be negative, and is $1.'],
  [/\{value_zero,0\}/, 'it must be above 0.'],
  [/\{(?:value_too_large|max_value_exceeded),(\d+)\}/, '$1 is too large.'],
  [/"expected integer, got \w+"/, 'it must be a whole number.'],
  [/\{unacceptable_type,longstr\}/, 'it must not be text.'],
  [/\{unacceptable_type,\w+\}/, 'its value is of the wrong type.'],
  [/\{unacceptable_type_in_header,"(\w+)",\w+\}/, 'the header $1 must be a list of routing keys.'],
  [/invalid_overflow$/, 'it must be drop-head, reject-publish or reject-publish-dlx.'],
  [/invalid_dlx_strategy$/, 'it must be at-most-once or at-least-once.'],
  [/routing_key_but_no_dlx_defined$/, 'it needs x-dead-letter-exchange too.'],
  [/^invalid arg /, 'Invalid argument '],
  [/^Validation failed\s+/, ''],
];

export function inPlainWords(reason: string): string {
  return TERMS.reduce((text, [term, words]) => text.replace(term, words), reason.trim());
}
