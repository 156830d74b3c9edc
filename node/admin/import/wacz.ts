import { GET_WHOLE_COPY } from '../../json-lines/batch.js';
import { type ByteStream, gzipFault, sniffFile } from './bytes.js';
import type { ImportEntry } from './entry.js';
import { pacedBytes } from './pacing.js';
import type { ReaderContext } from './reader-context.js';
import { readWarc } from './warc.js';
import { ZipFault, ZipReader } from './zip-members.js';

/** macOS adds a file of attributes, whose name starts with `._`, for each file that it zips. */
const WARC_NAME = /(?:^|\/)(?!\._)[^/]*\.warc(?:\.gz)?$/i;
const WACZ_NAME = /(?:^|\/)(?!\._)[^/]*\.wacz$/i;
/** A gzip file in a zip archive can expand a millionfold, where pages expand about tenfold. */
const MAX_EXPANSION = 200;
const FREE_BYTES = 64 * 1024 * 1024;

/**
 * Yields the pages of the WARC files in a WACZ archive, whose records are numbered through. Its list of pages and its
 * indexes only repeat those. A collection from Browsertrix is a WACZ archive that holds further ones.
 */
export async function* readWacz(file: ByteStream, reading: ReaderContext): AsyncGenerator<ImportEntry, void, void> {
  const zip = new ZipReader(file);
  const numbering = { records: 0 };
  let [warcs, unpacked] = [0, 0];
  let isBomb = false;
  /** A fault ends a member as the end of a file would, so that the pages before it come in first. */
  let fault: string | undefined;

  async function* guarded(bytes: ByteStream): ByteStream {
    try {
      for await (const chunk of pacedBytes(bytes, reading.signal)) {
        isBomb = (unpacked += chunk.length) > FREE_BYTES + MAX_EXPANSION * zip.offset;
        if (isBomb) return;
        yield chunk;
      }
    } catch (error) {
      fault = faultOf(error);
    }
  }

  async function* readMembers(archive: ZipReader): AsyncGenerator<ImportEntry> {
    for await (const { name, bytes } of archive.members()) {
      if (archive === zip && WACZ_NAME.test(name)) yield* readMembers(new ZipReader(guarded(bytes)));
      else if (WARC_NAME.test(name)) {
        warcs++;
        for await (const entry of readWarc(guarded((await sniffFile(bytes)).bytes), reading, numbering)) {
          if (!('fault' in entry)) yield entry;
          // The record in which a member breaks off is reported with the member.
          else if (fault === undefined || !entry.fault.includes('is cut off'))
            yield { ...entry, fault: `in ${name}, ${entry.fault}` };
        }
      }
      if (isBomb) return;
      if (fault?.includes('zip archive is cut off')) throw new ZipFault('the zip archive is cut off here');
      if (fault !== undefined) yield { place: { byte: zip.offset }, fault };
      fault = undefined;
    }
  }

  try {
    yield* readMembers(zip);
  } catch (error) {
    if (!isBomb) return yield { place: { byte: zip.offset }, fault: faultOf(error) };
  }
  if (isBomb) {
    const limit = `the zip archive unpacks to more than ${MAX_EXPANSION} times its size`;
    yield { place: { byte: zip.offset }, fault: `${limit}; if you trust it, unpack it and import its WARC files` };
  } else if (warcs === 0) {
    yield { place: { byte: 0 }, fault: 'this zip archive holds no WARC file; unpack it, and import the files in it' };
  }
}

function faultOf(error: unknown): string {
  return error instanceof ZipFault ? `${error.message}; ${GET_WHOLE_COPY}` : gzipFault(error);
}
