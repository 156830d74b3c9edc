import { createHash } from 'node:crypto';
import { type Cluster, type ClusterRange, openCluster } from './cluster.js';
import { type ContentEntry, readEntry, type ZimEntry } from './entry.js';
import { asFault, type RandomAccessFile, ZimFault } from './file.js';
import { CHECKSUM_BYTES, readHeader, type ZimHeader } from './header.js';
import { rebuildTables, storedTables, type ZimTables } from './tables.js';

/** One pass over the directory sorts this many entries by cluster, in 4 bytes each. */
const ENTRIES_PER_PASS = 2_000_000;
/** Pages that repeat a long menu expand some hundredfold, and a bomb over thirty thousandfold. */
const MAX_EXPANSION = 2000;
const FREE_BYTES = 256 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const MAX_METADATA_BYTES = 4096;

/** A ZIM archive: a directory of entries in the order of their paths, whose contents lie in clusters in any order. */
export class ZimArchive {
  private opened?: { index: number; cluster: Promise<Cluster> };
  private unpackable = FREE_BYTES;
  /** A cluster ends where the next in the file starts, so no two overlap, whatever the table says. */
  private readonly clusterLimits: Float64Array;

  private constructor(
    readonly file: RandomAccessFile,
    readonly header: ZimHeader,
    private readonly tables: ZimTables,
    /** This says where the archive is cut off, or from where on it is overwritten. */
    readonly breakage?: ZimFault,
  ) {
    const starts = tables.clusterStarts;
    const inOrder = Uint32Array.from(starts.keys()).sort((a, b) => starts[a] - starts[b]);
    this.clusterLimits = new Float64Array(starts.length);
    for (const [i, index] of inOrder.entries())
      this.clusterLimits[index] = Math.min(starts[inOrder[i + 1]] ?? Infinity, file.size);
  }

  static async open(file: RandomAccessFile): Promise<ZimArchive> {
    const header = await readHeader(file);
    const size = header.checksumAt === undefined ? 0 : header.checksumAt + CHECKSUM_BYTES;
    const cut =
      file.size < size
        ? new ZimFault(file.size, `the archive is cut off here, and should have ${size.toLocaleString('en')} bytes`)
        : undefined;
    const stored = await storedTables(file, header);
    if (stored !== undefined) return new ZimArchive(file, header, stored, cut);
    const rebuilt = await rebuildTables(file, header);
    return new ZimArchive(
      file,
      header,
      rebuilt,
      cut ?? new ZimFault(rebuilt.end, 'the archive is damaged from here on'),
    );
  }

  get entryCount(): number {
    return this.tables.entryCount;
  }

  get clusterCount(): number {
    return this.tables.clusterStarts.length;
  }

  /** It is true if the end of the directory is lost, so that some blobs have no entry. */
  get lacksEntries(): boolean {
    return this.entryCount < this.header.entryCount;
  }

  async entry(index: number): Promise<ZimEntry | ZimFault> {
    const entry = await readEntry(this.file, await this.tables.entryStart(index), this.header.mediaTypes).catch(
      asFault,
    );
    if (entry instanceof ZimFault) return entry;
    const isLost =
      entry.kind === 'content'
        ? entry.cluster >= this.clusterCount
        : entry.kind === 'redirect' && entry.target >= this.header.entryCount;
    return isLost ? new ZimFault(entry.start, `the entry of ${entry.path} points outside the archive`) : entry;
  }

  /** Follows redirects to the entry that has the content. A loop, or a lost entry, gives undefined. */
  async resolve(entry: ZimEntry | ZimFault): Promise<ContentEntry | undefined> {
    for (let hops = 0; hops <= MAX_REDIRECTS && !(entry instanceof ZimFault); hops++) {
      if (entry.kind === 'content') return entry;
      if (entry.kind !== 'redirect' || entry.target >= this.entryCount) break;
      entry = await this.entry(entry.target);
    }
    return undefined;
  }

  rangeOf(index: number): ClusterRange {
    return { start: Math.min(this.tables.clusterStarts[index], this.file.size), limit: this.clusterLimits[index] };
  }

  /** Rejects with a fault if the cluster is damaged. The last one stays open. */
  cluster(index: number): Promise<Cluster> {
    if (this.opened?.index !== index) this.opened = { index, cluster: this.unpack(this.rangeOf(index)) };
    return this.opened.cluster;
  }

  private async unpack(range: ClusterRange): Promise<Cluster> {
    if (this.unpackable < 0)
      throw new ZimFault(range.start, `the archive unpacks to more than ${MAX_EXPANSION} times its size`, true);
    const cluster = await openCluster(this.file, range);
    this.unpackable += MAX_EXPANSION * (range.limit - range.start) - cluster.unpackedBytes;
    return cluster;
  }

  /** Returns an entry's content, or undefined if it is damaged or over `maxBytes`. */
  async content({ cluster, blob }: ContentEntry, maxBytes: number): Promise<Buffer | undefined> {
    const content = await this.cluster(cluster)
      .then((opened) => opened.blob(blob, maxBytes))
      .catch(asFault);
    return content instanceof Buffer ? content : undefined;
  }

  /** Looks a value such as `Name` up by binary search. It is '' if the archive has none. */
  async metadata(name: string): Promise<string> {
    for (let [low, high] = [0, this.entryCount]; low < high;) {
      const middle = (low + high) >>> 1;
      const entry = await this.entry(middle);
      if (entry instanceof ZimFault) break;
      const key = entry.namespace + entry.path;
      if (key < `M${name}`) low = middle + 1;
      else if (key > `M${name}`) high = middle;
      else
        return (entry.kind === 'content' && (await this.content(entry, MAX_METADATA_BYTES))?.toString().trim()) || '';
    }
    return '';
  }

  /**
   * Yields each cluster's number with the indexes of its wanted entries, so that a cluster is unpacked only once.
   * `counts` holds how many each cluster has. A large archive takes several passes, so that memory stays flat.
   */
  async *byCluster(
    counts: Uint32Array,
    isWanted: (entry: ZimEntry) => entry is ContentEntry,
    entriesPerPass = ENTRIES_PER_PASS,
  ): AsyncGenerator<[cluster: number, indexes: Uint32Array]> {
    for (let first = 0, end = 0; first < counts.length; first = end) {
      let total = 0;
      do total += counts[end++];
      while (end < counts.length && total + counts[end] <= entriesPerPass);
      const indexes = new Uint32Array(total);
      const filledTo = new Uint32Array(end - first);
      for (let i = 1; i < filledTo.length; i++) filledTo[i] = filledTo[i - 1] + counts[first + i - 1];
      for (let index = 0, left = total; index < this.entryCount && left > 0; index++) {
        const entry = await this.entry(index);
        if (entry instanceof ZimFault || !isWanted(entry) || entry.cluster < first || entry.cluster >= end) continue;
        indexes[filledTo[entry.cluster - first]++] = index;
        left--;
      }
      for (const [i, to] of filledTo.entries()) yield [first + i, indexes.subarray(to - counts[first + i], to)];
    }
  }

  /** libzim's zstd streams have no checksum, so only the archive's own shows that a page's bytes have changed. */
  async checksumFault(): Promise<ZimFault | undefined> {
    const { checksumAt } = this.header;
    if (checksumAt === undefined) return undefined;
    const md5 = createHash('md5');
    for await (const piece of this.file.pieces(0, checksumAt)) md5.update(piece);
    if (md5.digest().equals(await this.file.read(checksumAt, CHECKSUM_BYTES))) return undefined;
    return new ZimFault(checksumAt, "the archive's checksum does not match, so some of its pages may be altered");
  }
}
