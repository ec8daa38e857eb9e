import { describe, expect, it } from 'vitest';
import { OriginGuard } from '../../src/management/origin-guard.js';

describe('OriginGuard', () => {
  const guard = new OriginGuard();

  it.each([
    [undefined, undefined],
    ['localhost:15672', undefined],
    ['[::1]:15672', 'http://[::1]:15672'],
    ['127.0.0.1:15674', 'http://localhost:5173'],
    ['192.0.2.7:15672', 'http://192.0.2.7:15672'],
    ['rabbit:15672', undefined],
  ])('lets host %s with origin %s through', (host, origin) => {
    expect(guard.refusal({ host, origin })).toBeUndefined();
  });

  it.each([
    'https://foreign.example',
    'http://localhost.foreign.example',
    'http://127.0.0.1.foreign.example',
    'http://192.0.2.7',
    'null',
    '',
  ])('refuses a page from %j', (origin) => {
    expect(guard.refusal({ host: 'localhost:15672', origin })).toContain('Origin');
  });

  it('refuses a foreign name that points at the broker, although the origin is the same', () => {
    expect(guard.refusal({ host: 'foreign.example:15672', origin: 'http://foreign.example:15672' })).toContain('Host');
  });

  it('accepts a listed origin, however it was typed, and its name as a host', () => {
    const wider = new OriginGuard(['HTTPS://Shop.example:443/']);
    expect(wider.refusal({ host: 'shop.example:15674', origin: 'https://shop.example' })).toBeUndefined();
    expect(wider.refusal({ host: 'localhost', origin: 'http://shop.example' })).toContain('Origin');
  });

  it('accepts everything with *', () => {
    expect(new OriginGuard(['*']).refusal({ host: 'a.example', origin: 'null' })).toBeUndefined();
  });

  it('rejects a setting that is not an origin', () => {
    expect(() => new OriginGuard(['shop.example'])).toThrow('must look like https://shop.example');
  });
});
