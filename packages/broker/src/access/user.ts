import { InvalidSettingError } from './errors.js';
import { PasswordHash } from './password.js';

export interface UserSettings {
  readonly name: string;
  /** Only its hash is kept. With neither this nor `passwordHash`, the user cannot log in. */
  readonly password?: string | undefined;
  /** Base64, as in RabbitMQ's definitions. */
  readonly passwordHash?: string | undefined;
  /** @default 'rabbit_password_hashing_sha256' */
  readonly hashingAlgorithm?: string | undefined;
  readonly tags: readonly string[];
}

export class User {
  readonly settings: UserSettings & { readonly passwordHash: string; readonly hashingAlgorithm: string };
  readonly password: PasswordHash;

  constructor({ name, password, passwordHash = '', hashingAlgorithm, tags }: UserSettings) {
    if (password !== undefined && passwordHash !== '') {
      throw new InvalidSettingError('give password or password_hash, not both');
    }
    this.password =
      password === undefined
        ? PasswordHash.parse(passwordHash, hashingAlgorithm)
        : PasswordHash.of(password, hashingAlgorithm);
    this.settings = { name, passwordHash: this.password.base64, hashingAlgorithm: this.password.algorithm, tags };
  }
}
