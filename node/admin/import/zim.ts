import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { formatOf, hostOf, maxBytesBeforeSniffing, tooLargeReason } from '../../../crawl/mod.js';
import { GET_WHOLE_COPY } from '../../json-lines/batch.js';
import { chunks } from '../../runtime/grouping.js';
import { isPlaceholder } from '../../runtime/placeholder-url.js';
import { addressInMarkup, type Addressing, chooseAddressing, placeholders } from '../zim/addresses.js';
import { ZimArchive } from '../zim/archive.js';
import type { Cluster } from '../zim/cluster.js';
import type { ContentEntry, ZimEntry } from '../zim/entry.js';
import { asFault, RandomAccessFile, ZimFault } from '../zim/file.js';
import { surveyArchive } from '../zim/survey.js';
import { type ImportEntry, type ImportItem, SKIPPED } from './entry.js';
import { ReadAhead, type ReaderContext } from './reader-context.js';
import { aliasItem, pageItem } from './zim-page.js';

const CONTENT_NAMESPACES = new Set(['C', 'A', 'I']);
const MAX_PAGE_BYTES = maxBytesBeforeSniffing('html');
/** A checkpoint covers one cluster, or this many entries. */
const BLOCK_ENTRIES = 1024;
/** A cluster over the limit costs much time for few bytes, so the import ends after this many. */
const MAX_OVERSIZED_CLUSTERS = 10;
/** The addresses of this many pages are remembered, where several pages may state the same one. */
const MAX_STATED_ADDRESSES = 100_000;
const HTML_START = /^\s*(?:<!--[^]*?-->\s*)?<(?:!doctype\s+html|html|head)\b/i;

/** An entry whose page may still be being parsed, with the number of bytes that it holds until then. */
type PendingEntry = [entry: ImportEntry | Promise<ImportEntry>, bytes?: number];

/** Yields an archive's pages in the order of its clusters, then its redirects, and last what is wrong with it as a whole. */
export async function* readZim(handle: FileHandle, reading: ReaderContext): AsyncGenerator<ImportEntry, void, void> {
  const file = new RandomAccessFile(handle, (await handle.stat()).size, reading.signal);
  const archive = await ZimArchive.open(file).catch(asFault);
  if (archive instanceof ZimFault) return yield refusal(archive);
  const facts = await surveyArchive(archive);
  const addressing = chooseAddressing(facts, reading.baseUrl);
  reading.checkpoints.add(JSON.stringify(facts));
  const walk = new ZimWalk(archive, addressing, placeholders(facts), reading);
  const ahead = new ReadAhead<ImportEntry>();
  let isWarned = false;
  const takeFirst = async (): Promise<ImportEntry> => {
    const entry = await ahead.takeFirst();
    if ('record' in entry.place && !archive.lacksEntries) reading.onProgress?.(entry.place.record / walk.total);
    if (isWarned || !('page' in entry) || !isPlaceholder(entry.page.url)) return entry;
    isWarned = true;
    const advice = archive.lacksEntries
      ? 'remove that site before you import a whole copy'
      : 'give --base-url if they have a site';
    const warning = `the archive does not say where some pages are from, so they are under ${hostOf(entry.page.url)} and open as stored copies; ${advice}`;
    return { ...entry, warning };
  };
  for await (const pending of walk.entries()) {
    ahead.add(...pending);
    while (ahead.isFull) yield await takeFirst();
  }
  while (!ahead.isEmpty) yield await takeFirst();
}

function refusal({ offset, message, isTooLarge }: ZimFault, loss = ''): ImportEntry {
  return { place: { byte: offset }, fault: `${message}${loss}${isTooLarge ? '' : `; ${GET_WHOLE_COPY}`}` };
}

function isPage(entry: ZimEntry): entry is ContentEntry {
  if (entry.kind !== 'content' || !CONTENT_NAMESPACES.has(entry.namespace)) return false;
  const format = formatOf(entry.path, { 'content-type': entry.mediaType });
  return format !== undefined && format !== 'listing' && format !== 'unknown';
}

/** Goes through an archive once. Its pages and redirects are numbered as records, in the order in which they are read. */
class ZimWalk {
  /** Counts the records that the archive has. */
  total = 0;
  private record = 0;
  private isDamaged = false;
  private oversized = 0;
  private readonly stated = new Set<string>();

  constructor(
    private readonly archive: ZimArchive,
    private readonly addressing: Addressing,
    private readonly fallback: Addressing,
    private readonly reading: ReaderContext,
  ) {}

  async *entries(): AsyncGenerator<PendingEntry, void, void> {
    const { archive } = this;
    const counts = new Uint32Array(archive.clusterCount);
    for (let index = 0; index < archive.entryCount; index++) {
      const entry = await archive.entry(index);
      if (entry instanceof ZimFault) yield this.damage(entry);
      else if (entry.kind === 'redirect') this.total++;
      else if (isPage(entry)) counts[entry.cluster]++;
    }
    this.total = counts.reduce((sum, count) => sum + count, this.total);

    for await (const [cluster, indexes] of archive.byCluster(counts, isPage)) {
      if (indexes.length > 0 || archive.lacksEntries) yield* this.pagesOf(cluster, indexes);
      if (this.oversized < MAX_OVERSIZED_CLUSTERS) continue;
      const fault = `${this.oversized} clusters are over the limit, so the rest of the archive was not read`;
      return yield [{ place: { byte: archive.rangeOf(cluster).start }, fault }];
    }
    yield* this.redirects();
    await this.reading.checkpoints.endInput();
    const fault = archive.breakage ?? (this.isDamaged ? undefined : await archive.checksumFault());
    if (fault !== undefined) yield [refusal(fault, archive.lacksEntries ? ', so its redirects are lost too' : '')];
  }

  private async *pagesOf(index: number, indexes: Uint32Array): AsyncGenerator<PendingEntry> {
    const { archive } = this;
    const { start, limit } = archive.rangeOf(index);
    const digest = createHash('sha256');
    for await (const piece of archive.file.pieces(start, limit)) digest.update(piece);
    this.reading.checkpoints.add(digest.digest());
    /** This maps each blob that has been read to its page's address. */
    const addresses = new Map<number, string>();
    let fault: ZimFault | undefined;
    let lost = 0;

    for (let from = 0; from < indexes.length; from += BLOCK_ENTRIES) {
      const entries: ContentEntry[] = [];
      for (const each of indexes.subarray(from, from + BLOCK_ENTRIES))
        entries.push((await archive.entry(each)) as ContentEntry);
      const records = await this.startBlock(
        entries.map(({ path, title, blob, mediaType }) => [path, title, blob, mediaType]),
      );
      // Which page keeps an address that several state depends on the pages before it.
      const isNeeded =
        records.some((record) => record !== undefined) || this.addressing.mayRepeat || archive.lacksEntries;
      for (const [i, entry] of isNeeded ? entries.entries() : []) {
        const read = await this.readEntry(entry, addresses, records[i]).catch(asFault);
        if (!(read instanceof ZimFault)) yield* read;
        else if (lost++ === 0) {
          fault = read;
          if (records[i] !== undefined) this.reading.checkpoints.readAgain(records[i]);
        }
      }
      await this.reading.checkpoints.endBlock();
    }
    if (archive.lacksEntries) {
      const opened = await archive.cluster(index).catch(asFault);
      if (opened instanceof ZimFault) fault ??= opened;
      else yield* this.pagesWithoutEntries(index, opened, addresses);
      this.reading.onProgress?.(limit / archive.file.size);
    }
    // A cluster that the end of the file cuts off is reported with the archive.
    if (fault === undefined || (archive.breakage !== undefined && limit === archive.file.size)) return;
    yield this.damage(fault, lost === 0 ? '' : `, so ${lost === 1 ? '1 page is' : `${lost} pages are`} left out`);
  }

  /** `record` is undefined for an entry that is stored already. Entries that share a blob become aliases of the first. */
  private async readEntry(
    entry: ContentEntry,
    addresses: Map<number, string>,
    record?: number,
  ): Promise<PendingEntry[]> {
    const { addressing, archive, reading } = this;
    const place = { record: record ?? 0 };
    const placed = async (item: Promise<ImportItem>): Promise<ImportEntry> => ({ place, ...(await item) });
    const byPath = addressing.ofPath(entry.path);
    if (byPath === undefined) return record === undefined ? [] : [[{ place, ...SKIPPED }]];
    const twin = addresses.get(entry.blob);
    if (twin !== undefined) return record === undefined ? [] : [[placed(aliasItem(byPath, twin, reading))]];

    const body = await (await archive.cluster(entry.cluster)).blob(entry.blob, MAX_PAGE_BYTES);
    if (typeof body === 'number') {
      return record === undefined
        ? []
        : [[{ place, fault: `${byPath} is left out, as ${tooLargeReason(MAX_PAGE_BYTES)}` }]];
    }
    const isHtml = entry.mediaType.includes('html');
    const url = (isHtml && addressing.ofMarkup && this.claim(addressing.ofMarkup(body.toString()))) || byPath;
    addresses.set(entry.blob, url);
    if (record === undefined) return [];
    const links = { addressing, hasOldNamespaces: archive.header.hasOldNamespaces, entry };
    const page: PendingEntry = [
      placed(pageItem({ url, body, mediaType: entry.mediaType, links }, reading)),
      body.length,
    ];
    // The archive's links lead to the path, and count for the page through this alias.
    return url === byPath ? [page] : [page, [placed(aliasItem(byPath, url, reading))]];
  }

  /** Saves the pages whose entries were cut off. They are known by their markup, which mostly holds their address too. */
  private async *pagesWithoutEntries(
    index: number,
    cluster: Cluster,
    named: Map<number, string>,
  ): AsyncGenerator<PendingEntry> {
    const blobs: number[] = [];
    for (let blob = 0; blob < cluster.blobCount; blob++) if (!named.has(blob)) blobs.push(blob);
    for (const chunk of chunks(blobs, BLOCK_ENTRIES)) {
      for (const [i, record] of (await this.startBlock(chunk)).entries()) {
        const body = await cluster.blob(chunk[i], MAX_PAGE_BYTES).catch(asFault);
        if (!(body instanceof Buffer) || !HTML_START.test(body.toString('utf8', 0, 1024))) continue;
        const url =
          this.claim(addressInMarkup(body.toString(), this.addressing)) ??
          this.fallback.ofPath(`recovered/${index}/${chunk[i]}`)!;
        if (record === undefined) continue;
        const item = pageItem({ url, body, mediaType: 'text/html' }, this.reading);
        yield [item.then((read) => ({ place: { record }, ...read })), body.length];
      }
      await this.reading.checkpoints.endBlock();
    }
  }

  private async *redirects(): AsyncGenerator<PendingEntry> {
    const { archive, addressing } = this;
    for (let from = 0; from < archive.entryCount; from += BLOCK_ENTRIES) {
      const pairs: [path: string, target: string][] = [];
      for (let index = from; index < Math.min(archive.entryCount, from + BLOCK_ENTRIES); index++) {
        const entry = await archive.entry(index);
        if (entry instanceof ZimFault || entry.kind !== 'redirect') continue;
        const target = CONTENT_NAMESPACES.has(entry.namespace) ? await archive.resolve(entry) : undefined;
        if (target !== undefined && isPage(target)) pairs.push([entry.path, target.path]);
        else this.total--;
      }
      for (const [i, record] of (await this.startBlock(pairs)).entries()) {
        const [url, target] = record === undefined ? [] : pairs[i].map((path) => addressing.ofPath(path));
        if (url === undefined || target === undefined) continue;
        yield [aliasItem(url, target, this.reading).then((item) => ({ place: { record: record! }, ...item }))];
      }
      await this.reading.checkpoints.endBlock();
    }
  }

  /** Numbers the items of a checkpoint's block. An item that an earlier import has stored gets undefined. */
  private async startBlock(items: unknown[]): Promise<(number | undefined)[]> {
    const { checkpoints } = this.reading;
    checkpoints.add(JSON.stringify(items));
    await checkpoints.compareBlock();
    return items.map(() => (checkpoints.isStored(++this.record) ? undefined : this.record));
  }

  /** Returns the address that a page states, unless an earlier page has it. */
  private claim(url: string | undefined): string | undefined {
    if (url === undefined || this.stated.has(url)) return undefined;
    if (this.addressing.mayRepeat && this.stated.size < MAX_STATED_ADDRESSES) this.stated.add(url);
    return url;
  }

  private damage(fault: ZimFault, loss?: string): PendingEntry {
    if (fault.isTooLarge) this.oversized++;
    else this.isDamaged = true;
    return [refusal(fault, loss)];
  }
}
