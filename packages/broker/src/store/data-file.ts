import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { isIntact } from './record.js';

// The layout of LMDB's data format 2 on 64-bit little-endian machines, from the structures in its mdb.c.
const PAGE = { number: 0, flags: 18, lower: 20, header: 24 };
const META = { magic: 24, version: 28, pageSize: 48, freeTree: 48, mainTree: 96, lastPage: 144, txn: 152, end: 160 };
const TREE = { flags: 4, depth: 6, entries: 32, root: 40 };
const NODE = { flags: 4, keySize: 6, header: 8 };
const [BRANCH, LEAF, OVERFLOW, META_PAGE] = [1, 2, 4, 8];
const BIG_DATA = 1;
const MAGIC = 0xbeefc0de;
const VERSION = 2;
const MAX_DEPTH = 32;

type Visit = (key: Buffer, value: Buffer) => void;

function ensure(condition: boolean, problem: string): void {
  if (!condition) throw new Error(problem);
}

function uint64(bytes: Buffer, at: number): number {
  return Number(bytes.readBigUInt64LE(at));
}

/**
 * Reads an LMDB file with plain reads. LMDB itself maps the file and trusts it, so that a damaged or truncated one
 * ends the process with a signal; and it writes to the directory on opening.
 */
class DataFile {
  private readonly size: number;
  private pageSize = 0;
  private lastPage = 0;
  private readonly seen = new Set<number>();
  private scratch = Buffer.alloc(0);

  constructor(private readonly fd: number) {
    this.size = fstatSync(fd).size;
  }

  /** Both meta pages, which change with each commit. */
  header(): Buffer {
    const bytes = Buffer.alloc(2 * 0x10000);
    readSync(this.fd, bytes, 0, bytes.length, 0);
    const second = Math.min(bytes.readUInt32LE(META.pageSize), 0x10000);
    return Buffer.concat([bytes.subarray(0, META.end), bytes.subarray(second, second + META.end)]);
  }

  check(header: Buffer): void {
    const metas = [header.subarray(0, META.end), header.subarray(META.end)] as const;
    this.pageSize = header.readUInt32LE(META.pageSize);
    for (const meta of metas) {
      const known = meta.readUInt32LE(META.magic) === MAGIC && meta.readUInt16LE(META.version) === VERSION;
      const sized = meta.readUInt32LE(META.pageSize) === this.pageSize && this.size >= 2 * this.pageSize;
      ensure(known && sized && meta.readUInt16LE(PAGE.flags) === META_PAGE, 'its header is unreadable');
    }
    const lead = uint64(metas[0], META.txn) - uint64(metas[1], META.txn);
    ensure(Math.abs(lead) <= 1, 'its two headers disagree');
    const meta = metas[lead >= 0 ? 0 : 1];
    this.lastPage = uint64(meta, META.lastPage);
    ensure(meta.readUInt16LE(META.mainTree + TREE.flags) === 0, 'its header is unreadable');
    this.checkTree(meta.subarray(META.freeTree), (_, pages) => this.checkFreeList(pages));
    let previous: Buffer = Buffer.alloc(0);
    this.checkTree(meta.subarray(META.mainTree), (key, value) => {
      ensure(isIntact(key, value), 'a record fails its checksum');
      ensure(key.compare(previous) > 0, 'its records are out of order');
      previous = key;
    });
  }

  private checkTree(tree: Buffer, visit: Visit): void {
    const depth = tree.readUInt16LE(TREE.depth);
    ensure(depth <= MAX_DEPTH, 'its header is unreadable');
    const found = depth === 0 ? 0 : this.checkPage(uint64(tree, TREE.root), depth, visit);
    ensure(found === uint64(tree, TREE.entries), 'records are missing');
  }

  /** Returns how many records lie under the page. */
  private checkPage(number: number, depth: number, visit: Visit): number {
    const page = this.read(number, Buffer.allocUnsafe(this.pageSize), depth > 1 ? BRANCH : LEAF);
    const count = page.readUInt16LE(PAGE.lower) / 2;
    let records = 0;
    for (let index = 0; index < count; index++) {
      const node = page.subarray(PAGE.header + page.readUInt16LE(PAGE.header + 2 * index));
      if (depth > 1) records += this.checkPage(node.readUIntLE(0, 6), depth - 1, visit);
      else {
        const keyEnd = NODE.header + node.readUInt16LE(NODE.keySize);
        visit(node.subarray(NODE.header, keyEnd), this.valueOf(node, keyEnd));
        records++;
      }
    }
    return records;
  }

  private valueOf(node: Buffer, at: number): Buffer {
    const size = node.readUInt32LE(0);
    const flags = node.readUInt16LE(NODE.flags);
    ensure(flags <= BIG_DATA && size <= (flags ? this.size : node.length - at), 'a record has an impossible size');
    if (flags === 0) return node.subarray(at, at + size);
    if (this.scratch.length < PAGE.header + size) this.scratch = Buffer.allocUnsafe(PAGE.header + size);
    return this.read(uint64(node, at), this.scratch.subarray(0, PAGE.header + size), OVERFLOW).subarray(PAGE.header);
  }

  private read(number: number, into: Buffer, type: number): Buffer {
    ensure(number <= this.lastPage && !this.seen.has(number), 'a page points to a wrong place');
    this.seen.add(number);
    ensure(readSync(this.fd, into, 0, into.length, number * this.pageSize) === into.length, 'it is cut short');
    const expected = uint64(into, PAGE.number) === number && (into.readUInt16LE(PAGE.flags) & 0xff) === type;
    ensure(expected, `page ${number} is overwritten`);
    return into;
  }

  /** A count, and then page numbers, of which a negative one is the length of the run that starts at the next. */
  private checkFreeList(list: Buffer): void {
    for (let index = uint64(list, 0); index > 0; index--) {
      ensure(
        Math.abs(Number(list.readBigInt64LE(8 * index))) <= this.lastPage,
        'its list of free pages is overwritten',
      );
    }
  }
}

export interface Inspection {
  /** What is wrong with the file, if anything. */
  readonly damage: string | undefined;
  /** Whether somebody committed meanwhile, in which case `damage` means nothing. */
  readonly changed: boolean;
}

/** Checks every page that is in use and every record's checksum, and writes nothing. */
export function inspectDataFile(path: string): Inspection {
  const fd = openSync(path, 'r');
  try {
    const file = new DataFile(fd);
    const header = file.header();
    let damage: string | undefined;
    try {
      file.check(header);
    } catch (error) {
      damage = error instanceof RangeError ? 'a page is overwritten' : (error as Error).message;
    }
    return { damage, changed: !file.header().equals(header) };
  } finally {
    closeSync(fd);
  }
}
