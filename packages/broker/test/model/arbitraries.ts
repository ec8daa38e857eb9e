import fc from 'fast-check';
import { toTable } from '../../src/model/fields.js';

export const headerValue = fc.jsonValue({ maxDepth: 2 }).map((json) => JSON.parse(JSON.stringify(json)));

export function propertiesWith(headerName: fc.Arbitrary<string>) {
  return fc.record(
    {
      contentType: fc.string(),
      contentEncoding: fc.string(),
      headers: fc.dictionary(headerName, headerValue).map((headers) => toTable(headers)),
      deliveryMode: fc.constantFrom(1, 2),
      priority: fc.nat(255),
      correlationId: fc.string(),
      expiration: fc.nat().map(String),
      timestamp: fc.nat().map(BigInt),
      appId: fc.string({ maxLength: 200, size: 'max' }),
    },
    { requiredKeys: [] },
  );
}
