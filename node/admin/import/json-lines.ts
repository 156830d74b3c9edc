import type { LineBatch, LineItem } from '../../json-lines/batch.js';
import type { ByteStream } from './bytes.js';
import type { Checkpoints } from './checkpoints.js';
import { type ImportEntry, SKIPPED } from './entry.js';
import { type LineFault, type NumberedLines, splitLines } from './lines.js';
import { awaitedLater, type ReaderContext } from './reader-context.js';

/** This much is read ahead, which fills the batches of the worker threads. A line counts as a kibibyte at least. */
const READ_AHEAD_BYTES = 1536 * 1024;
const LEAST_LINE_BYTES = 1024;

export type LineReader<AnyPage> = (batch: LineBatch) => Promise<LineItem<AnyPage>[]>;

/** An archive's list of pages stays private even with `publish`, because it does not say which pages needed a login. */
export async function* readJsonLines<AnyPage>(
  file: ByteStream,
  encoding: string,
  { publish = false, checkpoints }: ReaderContext,
  readLines: LineReader<AnyPage>,
): AsyncGenerator<ImportEntry<AnyPage>> {
  const read = async (part: NumberedLines | LineFault): Promise<[number[], LineItem<AnyPage>[]]> => {
    if ('fault' in part) return [[part.number], [{ fault: part.fault }]];
    const { numbers, ...lines } = part;
    return [numbers, await readLines({ ...lines, publish })];
  };
  let inArchiveList = false;
  for await (const [numbers, items] of readAhead(unstored(splitLines(file, encoding), checkpoints), read)) {
    for (const [i, { lacksText, ...item }] of items.entries()) {
      const place = { line: numbers[i] };
      if ('ignored' in item) {
        if (item.ignored !== 'archive list' || inArchiveList) continue;
        inArchiveList = true;
        checkpoints.readAgain(place.line);
      }
      // The text is optional in such a list, since the archive's WARC files hold the pages themselves.
      else if (inArchiveList && lacksText) yield { place, ...SKIPPED };
      else yield inArchiveList && 'private' in item ? { place, ...item, private: true } : { place, ...item };
    }
  }
}

/** Reads several parts at once, and yields each result in order as soon as it is there, even while the file pauses. */
async function* readAhead<Result>(
  parts: AsyncGenerator<NumberedLines | LineFault>,
  read: (part: NumberedLines | LineFault) => Promise<Result>,
): AsyncGenerator<Result> {
  const reading: { result: Promise<Result>; bytes: number }[] = [];
  let bytesAhead = 0;
  let next = awaitedLater(parts.next());
  try {
    for (;;) {
      const first = reading.length > 0 ? [reading[0].result.then(() => undefined)] : [];
      const part = bytesAhead < READ_AHEAD_BYTES ? await Promise.race([next, ...first]) : undefined;
      if (part?.done) break;
      if (part === undefined) {
        const [{ result, bytes }] = reading.splice(0, 1);
        bytesAhead -= bytes;
        yield await result;
      } else {
        const { value } = part;
        const bytes =
          'fault' in value ? LEAST_LINE_BYTES : Math.max(value.bytes.length, LEAST_LINE_BYTES * value.ends.length);
        reading.push({ result: awaitedLater(read(value)), bytes });
        bytesAhead += bytes;
        next = awaitedLater(parts.next());
      }
    }
    for (const { result } of reading) yield await result;
  } finally {
    // The file is closed once the read under way has ended, which may be never.
    void awaitedLater(parts.return(undefined));
  }
}

/** Takes the lines out that an interrupted import has stored. */
async function* unstored(
  parts: AsyncIterable<NumberedLines | LineFault>,
  checkpoints: Checkpoints,
): AsyncGenerator<NumberedLines | LineFault> {
  for await (const part of parts) {
    const kept = 'fault' in part ? [] : part.numbers.flatMap((number, i) => (checkpoints.isStored(number) ? [] : i));
    if ('fault' in part || kept.length === part.numbers.length) yield part;
    else if (kept.length > 0) {
      const lines = kept.map((i) => part.bytes.subarray(part.ends[i - 1] ?? 0, part.ends[i]));
      let end = 0;
      const ends = lines.map((line) => (end += line.length));
      yield { ...part, bytes: Buffer.concat(lines), ends, numbers: kept.map((i) => part.numbers[i]) };
    }
  }
}
