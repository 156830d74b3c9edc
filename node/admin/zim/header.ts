import { offsetAt, type RandomAccessFile, ZimFault } from './file.js';

const HEADER_BYTES = 80;
/** Archives from before the checksum have a header that ends here. */
const SHORT_HEADER_BYTES = 72;
const MAX_MEDIA_TYPES_BYTES = 64 * 1024;
/** All of English Wikipedia, with its pictures, has about a hundredth of this. */
const MAX_CLUSTERS = 16_000_000;
export const CHECKSUM_BYTES = 16;

export interface ZimHeader {
  uuid: string;
  entryCount: number;
  clusterCount: number;
  /** These are the offsets of two tables of offsets: of the entries in the order of their paths, and of the clusters. */
  entryTable: number;
  clusterTable: number;
  /** The MD5 checksum of everything before it is the last part of an archive. */
  checksumAt?: number;
  /** With the old namespaces, a link to an entry includes its namespace, such as `A/` or `I/`. */
  hasOldNamespaces: boolean;
  mediaTypes: string[];
  /** The header and the list of media types end here. */
  end: number;
}

export async function readHeader(file: RandomAccessFile): Promise<ZimHeader> {
  const bytes = await file.read(0, HEADER_BYTES);
  if (bytes.length < HEADER_BYTES) throw new ZimFault(file.size, 'the archive is cut off within its header');
  const [major, minor] = [bytes.readUInt16LE(4), bytes.readUInt16LE(6)];
  if (major !== 5 && major !== 6) throw new ZimFault(4, `the archive is of ZIM version ${major}, and not of 5 or 6`);
  const [entryCount, clusterCount] = [bytes.readUInt32LE(24), bytes.readUInt32LE(28)];
  const [entryTable, clusterTable, typesAt] = [32, 48, 56].map((at) => offsetAt(bytes, at));
  const checksumAt = typesAt >= HEADER_BYTES ? offsetAt(bytes, 72) : undefined;
  const fits = (table: number, rows: number): boolean =>
    table >= SHORT_HEADER_BYTES && table + 8 * rows <= (checksumAt ?? Number.MAX_SAFE_INTEGER);
  if (!fits(entryTable, entryCount) || !fits(clusterTable, clusterCount) || !fits(typesAt, 0))
    throw new ZimFault(24, "the archive's header is damaged, as it names tables that lie outside the archive");
  if (clusterCount > MAX_CLUSTERS) throw new ZimFault(28, 'the archive has more than 16,000,000 clusters');

  const types = (await file.read(typesAt, MAX_MEDIA_TYPES_BYTES)).toString('latin1');
  const length = types.indexOf('\0\0');
  if (length < 0) throw new ZimFault(typesAt, "the archive's list of media types is cut off or damaged");
  return {
    uuid: bytes.toString('hex', 8, 24),
    entryCount,
    clusterCount,
    entryTable,
    clusterTable,
    checksumAt,
    hasOldNamespaces: major === 5 || minor === 0,
    mediaTypes: types.slice(0, length).split('\0'),
    end: typesAt + length + 2,
  };
}
