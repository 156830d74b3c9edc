import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { type Entry, fromBuffer, type Options, type ZipFile } from 'yauzl';

const MAX_ENTRIES = 10_000;
const MAX_UNPACKED_MIB = 64;
/** Pictures, sound, fonts and embedded programs hold no text, so they are not unpacked and do not count. */
const MEDIA =
  /\.(?:png|jpe?g|gif|bmp|tiff?|webp|svg|[ew]m[fz]|wdp|svm|mp[34]|m4[av]|wav|wmv|avi|mov|[ot]tf|odttf|fntdata|woff2?|bin)$|\/$/i;

/** The unpacked parts of an archive, by name. */
export type ArchiveParts = Map<string, Buffer>;

/** Unpacks the parts that may hold text. A string is the reason for a refusal. Rejects if the archive is broken. */
export async function unpack(body: Uint8Array): Promise<ArchiveParts | string> {
  // The sizes that an archive states may be false. With this option, unpacking fails as soon as one is passed.
  const options: Options = { lazyEntries: true, validateEntrySizes: true };
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
  const zip = await promisify<Buffer, Options, ZipFile>(fromBuffer)(bytes, options);
  if (zip.entryCount > MAX_ENTRIES) return `it is larger than the limit of ${MAX_ENTRIES} parts in a document`;
  const entries = (await entriesOf(zip)).filter(({ fileName }) => !MEDIA.test(fileName));
  if (entries.some((entry) => entry.isEncrypted())) return 'the document needs a password';
  const size = entries.reduce((sum, entry) => sum + Math.max(entry.uncompressedSize, entry.compressedSize), 0);
  if (size > MAX_UNPACKED_MIB * 2 ** 20) return `it is larger than the limit of ${MAX_UNPACKED_MIB} MiB when unpacked`;

  const parts: ArchiveParts = new Map();
  const open = promisify<Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
  for (const entry of entries) parts.set(entry.fileName, await buffer(await open(entry)));
  return parts;
}

function entriesOf(zip: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  return new Promise((resolve, reject) => {
    zip.on('entry', (entry: Entry) => {
      entries.push(entry);
      zip.readEntry();
    });
    zip.on('end', () => resolve(entries)).on('error', reject);
    zip.readEntry();
  });
}
