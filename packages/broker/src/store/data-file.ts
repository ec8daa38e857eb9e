import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { isIntact } from './record.js';

// The layout of LMDB's data format 2 on 64-bit little-endian machines, from the structures in its mdb.c.
// No other file knows it. lmdb is pinned for its sake, and lmdb-layout.test.ts checks it against the library.
const PAGE = { number: 0, txn: 8, flags: 18, lower: 20, upper: 22, span: 20, header: 24 };
const META = { magic: 24, version: 28, mapSize: 40, pageSize: 48, freeTree: 48, mainTree: 96, lastPage: 144, txn: 152 };
const TREE = { flags: 4, depth: 6, entries: 32, root: 40 };
const NODE = { flags: 4, keySize: 6, header: 8 };
const BIG_VALUE = { page: 0, txn: 8, span: 16, size: 24 };
const META_SIZE = 160;
const [BRANCH, LEAF, OVERFLOW, META_PAGE] = [1, 2, 4, 8];
const PAGE_TYPES = 0xff;
const BIG_DATA = 1;
const MAGIC = 0xbeefc0de;
const VERSION = 2;
const TREE_OPTIONS = 0x7e;
const ENCRYPTED = 0x2000;
const INTEGER_KEYS = 0x08;
const MAX_DEPTH = 32;
const MAX_PAGE_SIZE = 0x10000;
const MAX_MAP_SIZE = 2 ** 44;

const BAD_HEADER = 'its header is unreadable';
const BAD_PAGE = 'a page is overwritten';

function ensure(condition: boolean, problem: string): void {
  if (!condition) throw new Error(problem);
}

function uint64(bytes: Buffer, at: number): number {
  return Number(bytes.readBigUInt64LE(at));
}

/** Takes one tree's keys and records in the order of the tree. */
class TreeCheck {
  records = 0;
  private last: Buffer | undefined;
  private lastWasRecord = false;

  constructor(
    private readonly compare: (a: Buffer, b: Buffer) => number,
    private readonly checkRecord: (key: Buffer, value: Buffer) => void,
  ) {}

  /** A branch's key may equal the key of the first record under it. */
  key(key: Buffer, value?: Buffer): void {
    const least = this.lastWasRecord ? 1 : 0;
    ensure(this.last === undefined || this.compare(key, this.last) >= least, 'its records are out of order');
    this.last = key;
    this.lastWasRecord = value !== undefined;
    if (value === undefined) return;
    this.checkRecord(key, value);
    this.records++;
  }
}

/** One committed state of the file. */
class Snapshot {
  private readonly pageSize: number;
  private readonly lastPage: number;
  private readonly txn: number;
  private readonly seen = new Set<number>();
  private scratch = Buffer.alloc(0);

  constructor(
    private readonly fd: number,
    private readonly meta: Buffer,
  ) {
    this.pageSize = meta.readUInt32LE(META.pageSize);
    this.lastPage = uint64(meta, META.lastPage);
    this.txn = uint64(meta, META.txn);
  }

  check(): void {
    const mapSize = uint64(this.meta, META.mapSize);
    ensure(Math.max(this.lastPage * this.pageSize, mapSize) < MAX_MAP_SIZE, BAD_HEADER);
    const byTxn = (a: Buffer, b: Buffer): number => uint64(a, 0) - uint64(b, 0);
    this.checkTree(META.freeTree, INTEGER_KEYS, new TreeCheck(byTxn, (key, list) => this.checkFreeList(key, list)));
    const checksummed = (key: Buffer, value: Buffer): void =>
      ensure(isIntact(key, value), 'a record fails its checksum');
    this.checkTree(META.mainTree, 0, new TreeCheck(Buffer.compare, checksummed));
  }

  private checkTree(at: number, options: number, check: TreeCheck): void {
    const tree = this.meta.subarray(at);
    const depth = tree.readUInt16LE(TREE.depth);
    ensure(depth <= MAX_DEPTH && (tree.readUInt16LE(TREE.flags) & TREE_OPTIONS) === options, BAD_HEADER);
    if (depth > 0) this.checkPage(uint64(tree, TREE.root), depth, check);
    else ensure(tree.readBigInt64LE(TREE.root) === -1n, BAD_HEADER);
    ensure(check.records === uint64(tree, TREE.entries), 'records are missing');
  }

  private checkPage(number: number, depth: number, check: TreeCheck): void {
    const page = this.read(number, Buffer.allocUnsafe(this.pageSize), depth > 1 ? BRANCH : LEAF);
    const lower = page.readUInt16LE(PAGE.lower);
    const upper = page.readUInt16LE(PAGE.upper);
    let first = this.pageSize;
    for (let index = 0; 2 * index < lower; index++) {
      const at = page.readUInt16LE(PAGE.header + 2 * index);
      first = Math.min(first, at);
      const node = page.subarray(PAGE.header + at);
      const keyEnd = NODE.header + node.readUInt16LE(NODE.keySize);
      ensure(keyEnd <= node.length, BAD_PAGE);
      const key = node.subarray(NODE.header, keyEnd);
      if (depth === 1) check.key(key, this.valueOf(node, keyEnd));
      else {
        if (index > 0) check.key(key);
        this.checkPage(node.readUIntLE(0, 6), depth - 1, check);
      }
    }
    ensure(lower <= upper && upper === first, BAD_PAGE);
  }

  private valueOf(node: Buffer, at: number): Buffer {
    const size = node.readUInt32LE(0);
    const flags = node.readUInt16LE(NODE.flags);
    ensure(flags === BIG_DATA || (flags === 0 && at + size <= node.length), BAD_PAGE);
    if (flags === 0) return node.subarray(at, at + size);
    const number = uint64(node, at + BIG_VALUE.page);
    const span = uint64(node, at + BIG_VALUE.span);
    const length = PAGE.header + size;
    const fits = length <= span * this.pageSize && number + span <= this.lastPage + 1;
    ensure(fits && uint64(node, at + BIG_VALUE.txn) <= this.txn, BAD_PAGE);
    if (this.scratch.length < length) this.scratch = Buffer.allocUnsafe(length);
    const pages = this.read(number, this.scratch.subarray(0, length), OVERFLOW);
    ensure(pages.readUInt32LE(PAGE.span) === span, BAD_PAGE);
    return pages.subarray(PAGE.header);
  }

  private read(number: number, into: Buffer, type: number): Buffer {
    ensure(number <= this.lastPage && !this.seen.has(number), BAD_PAGE);
    this.seen.add(number);
    ensure(readSync(this.fd, into, 0, into.length, number * this.pageSize) === into.length, 'it is cut short');
    const own = uint64(into, PAGE.number) === number && uint64(into, PAGE.txn) <= this.txn;
    ensure(own && (into.readUInt16LE(PAGE.flags) & PAGE_TYPES) === type, BAD_PAGE);
    return into;
  }

  /** A count, and then page numbers, of which a negative one is the length of the run that starts at the next. */
  private checkFreeList(key: Buffer, list: Buffer): void {
    ensure(key.length === 8, BAD_PAGE);
    for (let index = uint64(list, 0); index > 0; index--) {
      ensure(Math.abs(Number(list.readBigInt64LE(8 * index))) <= this.lastPage, BAD_PAGE);
    }
  }
}

/** Both meta pages, of which each commit changes one. */
function readHeader(fd: number): Buffer {
  const bytes = Buffer.alloc(2 * MAX_PAGE_SIZE);
  readSync(fd, bytes, 0, bytes.length, 0);
  const second = Math.min(bytes.readUInt32LE(META.pageSize), MAX_PAGE_SIZE);
  return Buffer.concat([bytes.subarray(0, META_SIZE), bytes.subarray(second, second + META_SIZE)]);
}

function latestMeta(header: Buffer, fileSize: number): Buffer {
  const metas = [header.subarray(0, META_SIZE), header.subarray(META_SIZE)] as const;
  const pageSize = header.readUInt32LE(META.pageSize);
  for (const meta of metas) {
    const known = meta.readUInt32LE(META.magic) === MAGIC && meta.readUInt16LE(META.version) === VERSION;
    const sized = meta.readUInt32LE(META.pageSize) === pageSize && pageSize > 0 && fileSize >= 2 * pageSize;
    const plain = (meta.readUInt16LE(META.freeTree + TREE.flags) & ENCRYPTED) === 0;
    ensure(known && sized && plain && meta.readUInt16LE(PAGE.flags) === META_PAGE, BAD_HEADER);
  }
  const lead = uint64(metas[0], META.txn) - uint64(metas[1], META.txn);
  ensure(Math.abs(lead) === 1 || (lead === 0 && uint64(header, META.txn) === 0), BAD_HEADER);
  return metas[lead >= 0 ? 0 : 1];
}

export interface Inspection {
  /** What is wrong with the file, if anything. */
  readonly damage: string | undefined;
  /** Whether somebody committed meanwhile, in which case `damage` means nothing. */
  readonly changed: boolean;
}

/**
 * Checks every page that is in use and every record's checksum, with plain reads. LMDB cannot be asked: it maps the
 * file and trusts it, so that a damaged or truncated one ends the process with a signal, and it writes on opening.
 */
export function inspectDataFile(path: string): Inspection {
  const fd = openSync(path, 'r');
  try {
    const header = readHeader(fd);
    let damage: string | undefined;
    try {
      new Snapshot(fd, latestMeta(header, fstatSync(fd).size)).check();
    } catch (error) {
      damage = error instanceof RangeError ? BAD_PAGE : (error as Error).message;
    }
    return { damage, changed: !readHeader(fd).equals(header) };
  } finally {
    closeSync(fd);
  }
}
