import { setImmediate as nextTurn } from 'node:timers/promises';
import { hostOf, PAGE_TYPES } from '../../../crawl/mod.js';
import { homesOfHost } from '../../../index/mod.js';
import { RecordKind, unpackContent, unpackLinks } from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import { HiddenPages } from '../../blocklist/hidden-pages.js';
import { VISIBILITIES } from '../../pages/repository.js';
import { isFileUrl } from '../../runtime/file-url.js';
import { NodeError } from '../../runtime/errors.js';
import type { JsonLine } from '../../json-lines/line.js';
import { type ExportOptions, includesPrivate } from './options.js';
import { type ExportedRecord, type RecordSources, sharedRecords } from './records.js';

const CHUNK_CHARACTERS = 64 * 1024;
/** JSON may leave these raw, but terminals act on them and some readers end a line at them. */
const UNSAFE_CHARACTERS = /[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

type PrivatePages = Pick<Node, 'own' | 'blocklist'>;

/** Counts the private pages that an export with these options holds. Aliases are not pages. */
export async function countPrivatePages(node: PrivatePages, options: ExportOptions): Promise<number> {
  if (!includesPrivate(options)) return 0;
  const { blocklist, own } = node;
  // The pages of files have no host, and so lie in few partitions.
  const mayBeLeftOut = blocklist.hasBlocks || blocklist.hasRemovals ? own.pages.occupied : homesOfHost('');
  let { pages } = own.pages;
  for await (const { header } of own.pages.records(mayBeLeftOut)) {
    if (header.kind === RecordKind.page && isLeftOut(node, header.url)) pages--;
  }
  return pages;
}

/** The pages of followed folders are never exported, since the files themselves are what one would copy. */
function isLeftOut({ blocklist }: PrivatePages, url: string): boolean {
  return isFileUrl(url) || blocklist.hides(url);
}

/** Counts the pages on this node that an export with these options lacks because their hosts are blocked. */
export async function countBlockedPages(node: RecordSources & PrivatePages, options: ExportOptions): Promise<number> {
  const { blocklist, world } = node;
  if (!blocklist.hasBlocks) return 0;
  const isBlocked = (url: string): boolean => blocklist.isBlocked(hostOf(url));
  let pages = 0;
  for (const visibility of includesPrivate(options) ? VISIBILITIES : (['shared'] as const)) {
    const hidden = await HiddenPages.open(world.store, visibility);
    for await (const batch of hidden.where(isBlocked)) {
      pages += batch.filter(({ header }) => header.kind === RecordKind.page).length;
    }
    for await (const record of visibility === 'shared' ? sharedRecords(node, false) : node.own.pages.records()) {
      if (record.header.kind === RecordKind.page && isBlocked(record.header.url) && !hidden.has(record)) pages++;
    }
  }
  return pages;
}

/** Yields JSON Lines: any private pages, then this node's or the whole swarm's. Blocklisted pages are left out. */
export async function* exportPages(node: RecordSources & PrivatePages, options: ExportOptions): AsyncGenerator<string> {
  let chunk = '';
  let unreadable = 0;
  async function* write(records: AsyncIterable<ExportedRecord>, isPrivate: boolean): AsyncGenerator<string> {
    for await (const record of records) {
      if (record.header.kind === RecordKind.removed || isLeftOut(node, record.header.url)) continue;
      const line = lineOf(record);
      // Only this node's own unreadable records count, so that a peer cannot make every export fail by publishing one.
      if (line === undefined && record.signer === node.swarm.self) unreadable++;
      if (line !== undefined)
        chunk += `${JSON.stringify({ ...line, private: isPrivate || undefined }).replace(UNSAFE_CHARACTERS, escaped)}\n`;
      if (chunk.length < CHUNK_CHARACTERS) continue;
      yield chunk;
      chunk = '';
      // Without this pause, a fast reader would keep searches from running.
      await nextTurn();
    }
  }
  if (includesPrivate(options)) yield* write(node.own.pages.records(), true);
  try {
    yield* write(sharedRecords(node, options.swarm === true), false);
  } finally {
    if (chunk !== '') yield chunk;
  }
  if (unreadable === 0) return;
  throw new NodeError(
    'damaged-store',
    `the export lacks ${unreadable} of this node's pages, which cannot be read; crawl or import them again`,
  );
}

function lineOf(record: ExportedRecord): JsonLine | undefined {
  const { url, kind, target } = record.header;
  if (kind === RecordKind.alias) return { url, aliasOf: target };
  const page = unpackContent(record);
  if (page === undefined) return undefined;
  const { title, text, description, language, headings, images, noarchive, nosnippet } = page;
  return {
    url,
    title,
    text,
    description,
    language,
    filetype: PAGE_TYPES.find((type) => type === page.type),
    date: isoDate(page.date),
    published: isoDate(page.published),
    modified: isoDate(page.modified),
    headings,
    blocks: page.blocks,
    unquotable: page.unquotable,
    rest: page.rest,
    links: unpackLinks(record),
    images,
    noarchive: noarchive || undefined,
    nosnippet: nosnippet || undefined,
    maxSnippet: page.maxSnippet,
    extractor: page.extractor,
  };
}

/** A peer may have stored any number, and import takes only years of four digits. */
function isoDate(time: number | undefined): string | undefined {
  const date = time === undefined ? null : (new Date(time).toJSON() as string | null);
  return date !== null && /^\d/.test(date) ? date : undefined;
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
