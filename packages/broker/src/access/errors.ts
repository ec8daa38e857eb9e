/** A user, permission or policy that cannot be accepted. The message names the cause and never holds a password. */
export class InvalidSettingError extends Error {
  override readonly name = 'InvalidSettingError';
}
