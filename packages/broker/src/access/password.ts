import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { InvalidSettingError } from './errors.js';

const SALT_SIZE = 4;
const PREFIX = 'rabbit_password_hashing_';
const DIGEST_SIZES = { sha256: 32, sha512: 64, md5: 16 } as const;

type Digest = keyof typeof DIGEST_SIZES;

/** RabbitMQ's scheme: a salt of four bytes, followed by the digest of the salt and the password. */
export class PasswordHash {
  private constructor(
    private readonly digest: Digest,
    private readonly bytes: Buffer,
  ) {}

  static of(password: string, algorithm?: string): PasswordHash {
    const digest = digestNamed(algorithm);
    const salt = randomBytes(SALT_SIZE);
    return new PasswordHash(digest, Buffer.concat([salt, hash(digest, salt, password)]));
  }

  /** An empty hash is a user who cannot log in with a password. */
  static parse(base64: string, algorithm?: string): PasswordHash {
    const digest = digestNamed(algorithm);
    const bytes = Buffer.from(base64, 'base64');
    if (!/^[A-Za-z0-9+/]*={0,2}$/.test(base64)) throw new InvalidSettingError('password_hash is not base64');
    const expected = SALT_SIZE + DIGEST_SIZES[digest];
    if (base64 !== '' && bytes.length !== expected) {
      throw new InvalidSettingError(
        `password_hash has ${bytes.length} bytes, and a salted ${digest} hash has ${expected}; check hashing_algorithm`,
      );
    }
    return new PasswordHash(digest, bytes);
  }

  /** RabbitMQ's name for the algorithm, such as `rabbit_password_hashing_sha256`. */
  get algorithm(): string {
    return PREFIX + this.digest;
  }

  get base64(): string {
    return this.bytes.toString('base64');
  }

  matches(password: string): boolean {
    const given = hash(this.digest, this.bytes.subarray(0, SALT_SIZE), password);
    const known = this.bytes.subarray(SALT_SIZE);
    // RabbitMQ refuses a blank password even when it is the user's.
    return known.length > 0 && timingSafeEqual(given, known) && password.length > 0;
  }
}

function hash(digest: Digest, salt: Buffer, password: string): Buffer {
  return createHash(digest).update(salt).update(password).digest();
}

function digestNamed(algorithm = 'sha256'): Digest {
  const name = algorithm.toLowerCase().replace(PREFIX, '');
  if (Object.hasOwn(DIGEST_SIZES, name)) return name as Digest;
  const known = Object.keys(DIGEST_SIZES).map((digest) => PREFIX + digest);
  throw new InvalidSettingError(`hashing_algorithm '${algorithm}' is not one of ${known.join(', ')}`);
}
