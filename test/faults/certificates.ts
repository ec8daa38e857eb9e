import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { run } from '../support/command.js';

const NEW_KEY = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';

/** Has openssl write NAME.pem and NAME.key for `ca`, for `server` and `client`, which it signs, and for `stranger`. */
export async function makeCertificates(folder: string) {
  const openssl = async (command: string) =>
    expect(await run(['openssl', ...command.split(' ')], folder)).toMatchObject({ ok: true });
  for (const name of ['ca', 'stranger']) {
    await openssl(`req -x509 ${NEW_KEY} -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`);
  }
  writeFileSync(join(folder, 'extensions'), 'subjectAltName=IP:127.0.0.1\n');
  for (const [serial, name] of ['server', 'client'].entries()) {
    await openssl(`req ${NEW_KEY} -subj /CN=${name} -keyout ${name}.key -out request`);
    await openssl(
      `x509 -req -in request -CA ca.pem -CAkey ca.key -set_serial ${serial + 1} -extfile extensions -out ${name}.pem`,
    );
  }
  const read = (file: string) => readFileSync(join(folder, file));
  const pair = (name: string) => ({ cert: read(`${name}.pem`), key: read(`${name}.key`) });
  return { ca: read('ca.pem'), server: pair('server'), client: pair('client'), stranger: pair('stranger') };
}
