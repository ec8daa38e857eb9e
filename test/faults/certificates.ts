import 'reflect-metadata';
import { KeyObject } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BasicConstraintsExtension, SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** Writes NAME.pem and NAME.key for `ca`, for `server` and `client`, which it signs, and for `stranger`. */
export async function makeCertificates(folder: string) {
  async function issue(name: string, issuer?) {
    const { publicKey, privateKey } = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
    const certificate = await X509CertificateGenerator.create({
      subject: `CN=${name}`,
      issuer: `CN=${issuer?.name ?? name}`,
      publicKey,
      signingKey: issuer?.privateKey ?? privateKey,
      signingAlgorithm: ALGORITHM,
      extensions: [
        issuer
          ? new SubjectAlternativeNameExtension([{ type: 'ip', value: '127.0.0.1' }])
          : new BasicConstraintsExtension(true, undefined, true),
      ],
    });
    const cert = Buffer.from(certificate.toString('pem'));
    const key = Buffer.from(KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }));
    writeFileSync(join(folder, `${name}.pem`), cert);
    writeFileSync(join(folder, `${name}.key`), key);
    return { name, privateKey, pair: { cert, key } };
  }
  const ca = await issue('ca');
  const [server, client, stranger] = [await issue('server', ca), await issue('client', ca), await issue('stranger')];
  return { ca: ca.pair.cert, server: server.pair, client: client.pair, stranger: stranger.pair };
}
