/** The tags that mean something to the broker. */
export const USER_TAGS: readonly string[] = [
  'administrator',
  'monitoring',
  'policymaker',
  'management',
  'impersonator',
];

export const NO_ADMINISTRATOR_LEFT =
  'That would leave no user with the tag administrator and a password, and so nobody who could undo it.';

/** The warning for a user in a definitions file. */
export const KEEPS_PASSWORD = 'has no password in the file, and keeps the one that it had';
