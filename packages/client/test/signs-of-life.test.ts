import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import * as net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tls from 'node:tls';
import { describe, expect, onTestFinished, test } from 'vitest';
import { makeCertificates } from '../../../test/faults/certificates.js';
import { probe } from '../src/connection/probe.js';
import { writeQueueOf } from '../src/connection/write-queue.js';

const folder = mkdtempSync(join(tmpdir(), 'springhare-'));
const certificates = await makeCertificates(folder).finally(() => rmSync(folder, { recursive: true }));
const { signal } = new AbortController();

async function serve(secure: boolean, accept: (socket: net.Socket) => void) {
  const server = secure ? tls.createServer(certificates.server) : net.createServer();
  server.on(secure ? 'secureConnection' : 'connection', (socket) => accept(socket.on('error', () => {})));
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, host: '127.0.0.1', port: (server.address() as net.AddressInfo).port };
}

describe.each([false, true])('with TLS: %s', (secure) => {
  const ask = ({ host, port }, timeout = 20_000, until = signal) =>
    probe({ host, port, tls: secure ? { ca: certificates.ca } : undefined } as any, timeout, until);

  test('one byte answers a probe, with no login', async () => {
    expect(await ask(await serve(secure, (socket) => socket.once('data', () => socket.write('x'))))).toBe('answered');
  });

  test('a hang-up and a closed port refuse it', async () => {
    const address = await serve(false, (socket) => socket.destroy());
    expect(await ask(address)).toBe('refused');
    await once(address.server.close(), 'close');
    expect(await ask(address)).toBe('refused');
  });

  test('a TCP connect alone is no answer, and a probe ends with its connection', async () => {
    const ending = new AbortController();
    expect(await ask(await serve(false, () => {}), 100)).toBe('silent');
    expect(await ask(await serve(false, () => ending.abort()), 60_000, ending.signal)).toBe('silent');
  });

  test('the write queue shows one large write draining', async () => {
    let peer: net.Socket;
    const { host, port } = await serve(secure, (socket) => {
      peer = socket;
    });
    const socket = secure ? tls.connect({ host, port, ca: certificates.ca }) : net.connect({ host, port });
    socket.on('error', () => {});
    onTestFinished(() => void socket.destroy());
    await expect.poll(() => peer).toBeDefined();
    expect(writeQueueOf(socket)).toBe(0);
    socket.write(Buffer.alloc(48_000_000));
    await expect.poll(() => writeQueueOf(socket)).toBeGreaterThan(0);
    const queued = writeQueueOf(socket);
    peer.on('data', () => peer.bytesRead > 12_000_000 && peer.pause());
    await expect.poll(() => writeQueueOf(socket)).toBeLessThan(queued);
    expect(writeQueueOf(socket)).toBeGreaterThan(0);
  });
});
