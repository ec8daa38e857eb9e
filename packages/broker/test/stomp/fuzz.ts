import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { FrameParser } from '../../src/stomp/frame-parser.js';
import { FatalStompError } from '../../src/stomp/stomp-error.js';

const SEEDS = [
  'CONNECT\naccept-version:1.0,1.1,1.2\nhost:/\nlogin:guest\npasscode:gu\\est\nheart-beat:0,0\n\n\0\n',
  'SEND\r\ndestination:/queue/a\r\ncontent-length:5\r\npriority:3\r\nreceipt:r\r\n\r\na\0b\0c\0\r\n',
  'SEND\ndestination:/topic/a.b\nna\\cme:v\\n\\r\\\\é\nname:1\nname:2\nreply-to:/temp-queue/t\nexpiration:50\n\nhéllo\0',
  'SEND\ndestination:/exchange/amq.direct/k\ntimestamp:1700000000\npersistent:true\ntransaction:t\n\n\0',
  '\n\n\0SUBSCRIBE\nid:1\ndestination:/queue/a\nack:client\nprefetch-count:2\nx-priority:1\n\n\0',
  'SUBSCRIBE\nid:2\ndestination:/topic/a.*\ndurable:true\nauto-delete:false\nx-message-ttl:10\nx-max-length:3\n\n\0',
  'ACK\nid:T_1@@session@@1\n\n\0NACK\nid:T_1@@session@@2\nrequeue:false\ntransaction:t\n\n\0',
  'BEGIN\ntransaction:t\n\n\0',
  'COMMIT\ntransaction:t\nreceipt:c\n\n\0UNSUBSCRIBE\nid:2\ndurable:true\n\n\0',
].map((text) => Buffer.from(text));

const TOKENS = ['\0', '\n', '\r', '\r\n', '\n\n', ':', '\\', '/', '-', '%2F', '@@', 'content-length:', '9'.repeat(22)];

/** A seeded source of whole numbers below a bound. */
export function randomSource(seed: number) {
  let state = seed;
  return (bound: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** A few valid frames, damaged in a few places. */
export function mutatedInput(random): Buffer {
  let bytes = Buffer.concat(Array.from({ length: 1 + random(4) }, () => SEEDS[random(SEEDS.length)]!));
  for (let edits = 1 + random(4); edits > 0; edits--) {
    const at = random(bytes.length);
    const from = random(bytes.length);
    const insertions = [
      Buffer.alloc(0),
      Buffer.of(random(256)),
      Buffer.from(TOKENS[random(TOKENS.length)]!),
      bytes.subarray(from, from + random(40)),
    ];
    bytes = Buffer.concat([bytes.subarray(0, at), insertions[random(4)]!, bytes.subarray(at + random(4))]);
  }
  return bytes;
}

/** The frames in `bytes`, fed in pieces of `pieceSize()` bytes, and the refusal that ended them, if any. */
export function parseAll(bytes: Buffer, pieceSize = () => bytes.length, maxBodySize = 1024) {
  const parser = new FrameParser(maxBodySize);
  const frames = [];
  try {
    for (let at = 0; at < bytes.length; ) {
      const piece = bytes.subarray(at, at + pieceSize());
      at += piece.length;
      parser.push(piece);
      for (let frame = parser.next(); frame; frame = parser.next()) frames.push(frame);
    }
    return { frames };
  } catch (error) {
    if (!(error instanceof FatalStompError)) throw error;
    return { frames, refusal: `${error.message}: ${error.detail}` };
  }
}

/** Checks that damaged input gives frames or a refusal, and the same ones however it is split. */
export function fuzzParser(runs: number, seed: number) {
  const random = randomSource(seed);
  const totals = { frames: 0, refusals: 0 };
  for (let run = 0; run < runs; run++) {
    const input = mutatedInput(random);
    const whole = parseAll(input, undefined, 64);
    const split = parseAll(input, () => 1 + random(24), 64);
    if (!isDeepStrictEqual(split, whole)) throw new Error(`Splitting changes the reading of ${input.toString('hex')}`);
    totals.frames += whole.frames.length;
    if (whole.refusal) totals.refusals++;
  }
  return totals;
}

// A long run: npx tsx packages/broker/test/stomp/fuzz.ts RUNS [SEED]
if (import.meta.url === pathToFileURL(process.argv[1]!).href)
  console.log(fuzzParser(Number(process.argv[2]), Number(process.argv[3] ?? 1)));
