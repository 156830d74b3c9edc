import { type RandomAccessFile, ZimFault } from './file.js';

const REDIRECT = 0xffff;
/** This type and the next mark obsolete kinds of entry, which have no content. */
const FIRST_OBSOLETE_TYPE = 0xfffd;
/** An entry is read with the first of these lengths that holds it. */
const ENTRY_BYTES = [256, 16 * 1024];

interface EntryName {
  /** Content is in `C`, or with the old namespaces in `A` and `I`. Metadata is in `M`. */
  namespace: string;
  path: string;
  title: string;
  /** The entry lies between these offsets. */
  start: number;
  end: number;
}

export type ContentEntry = EntryName & { kind: 'content'; mediaType: string; cluster: number; blob: number };
export type ZimEntry = ContentEntry | (EntryName & ({ kind: 'redirect'; target: number } | { kind: 'obsolete' }));

/** Reads the directory entry at an offset. */
export async function readEntry(file: RandomAccessFile, start: number, mediaTypes: string[]): Promise<ZimEntry> {
  for (const length of ENTRY_BYTES) {
    const bytes = await file.readCached(start, length);
    if (bytes.length < 4) break;
    const type = bytes.readUInt16LE(0);
    const pathAt = type === REDIRECT ? 12 : type >= FIRST_OBSOLETE_TYPE ? 8 : 16;
    const pathEnd = bytes.indexOf(0, pathAt);
    const titleEnd = pathEnd < 0 ? -1 : bytes.indexOf(0, pathEnd + 1);
    if (titleEnd < 0) continue;
    const namespace = String.fromCharCode(bytes[3]);
    if (!/[A-Z-]/.test(namespace) || (type < FIRST_OBSOLETE_TYPE && type >= mediaTypes.length)) break;
    const [path, title] = [bytes.toString('utf8', pathAt, pathEnd), bytes.toString('utf8', pathEnd + 1, titleEnd)];
    const end = start + titleEnd + 1 + bytes[2];
    if (type === REDIRECT)
      return { kind: 'redirect', namespace, path, title, start, end, target: bytes.readUInt32LE(8) };
    if (type >= FIRST_OBSOLETE_TYPE) return { kind: 'obsolete', namespace, path, title, start, end };
    const [cluster, blob] = [bytes.readUInt32LE(8), bytes.readUInt32LE(12)];
    return { kind: 'content', namespace, path, title, start, end, mediaType: mediaTypes[type], cluster, blob };
  }
  throw new ZimFault(Math.min(start, file.size), "an entry of the archive's directory is damaged");
}
