const PASSWORD_WORD = 'pas+w(?:or)?d|pass(?![a-z])|pwd|secret';
const PASSWORD_KEY = new RegExp(`(?:${PASSWORD_WORD})$`, 'i');
const AFTER_PASSWORD = new RegExp(`(?<=${PASSWORD_WORD}).+`, 'is');
const UNDER_PASSWORD = new RegExp(`(?<=(?:${PASSWORD_WORD})\\.).+`, 'is');

/** `${A}`, `${A:default}` or `${A:${B}}`, and nothing else. */
const ONE_PLACEHOLDER = /^["']?(?:\$\{[^${}:]+:){0,32}\$\{[^${}]*\}+["']?$/;
/** The user's name in an address, which may be a placeholder with a colon of its own. */
const USER = /^(?:\$\{[^${}]*\}|[^:])*:?/;

export function isPassword(key: string): boolean {
  return PASSWORD_KEY.test(key);
}

/** Cuts a key where a value, perhaps a password, may have run into it. */
export function shownKey(key: string, hasValue: boolean): string {
  const mayHaveRunOn = !hasValue || /^spring\.rabbitmq\.[^.]*$/i.test(key);
  return key.replace(/(?<=[^\p{L}\p{N}_.[\]/-]).+/su, '…').replace(mayHaveRunOn ? AFTER_PASSWORD : UNDER_PASSWORD, '…');
}

/** The passwords of the addresses in a text, as they are written. */
export function passwordsIn(text: string): string[] {
  return text
    .split('://')
    .map((address) => address.slice(0, Math.max(0, address.lastIndexOf('@'))).replace(USER, ''))
    .filter(Boolean);
}

/** What looks like a placeholder in the middle of a password may be a part of it. */
export function hasDoubtfulPlaceholder(password: string): boolean {
  return password.includes('${') && !ONE_PLACEHOLDER.test(password);
}
