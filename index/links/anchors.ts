import type { Anchor, PageId } from '../model/mod.js';
import type { LinkRow } from './link-rows.js';

const MAX_ANCHORS = 256;
const MAX_ANCHOR_LENGTH = 100;
/** At most this many in-links are stored for a page. Those with the lowest ids are kept. */
export const MAX_IN_LINKS = 1000;

/** These limit how many distinct anchor texts one host may give a page, and how many times each may count. */
const FROM_ANOTHER_HOST = { texts: 16, count: 4 };
/** A manual's pages are described mostly by its own links, so these limits are higher. Other hosts still get room. */
const FROM_ITS_OWN_HOST = { texts: 256, count: 32 };

/** Normalises a link's text for counting: it is put on one line and cut to length. */
export function anchorTextOf(text: string): string {
  if (text.length <= MAX_ANCHOR_LENGTH && !text.includes('\n')) return text;
  return text.slice(0, MAX_ANCHOR_LENGTH).replaceAll('\n', ' ').toWellFormed().trim();
}

export interface InLinkSummary {
  /** The most used come first. If there were too many, these are the ones that most other hosts use. */
  anchors: Anchor[];
  inLinkCount: number;
  /** These are the lowest ids of the linking pages, in ascending order. */
  inLinks: PageId[];
}

export const NO_IN_LINKS: InLinkSummary = { anchors: [], inLinkCount: 0, inLinks: [] };

interface Tally extends Anchor {
  /** This counts the other hosts that use the text. */
  others: number;
  /** This counts the pages of the current host that use it, and `source` is the last of them. */
  pages: number;
  source: PageId;
}

/**
 * Sums up the rows of one page, which must come in the order of their keys. It keeps only the texts that count. Each
 * linking page counts once for each of its anchor texts. Ties among texts go by UTF-16 order.
 */
export class InLinkCounter {
  private readonly tallies = new Map<string, Tally>();
  private ofHost: Tally[] = [];
  private host = NaN;
  private source = NaN;
  private inLinkCount = 0;
  private readonly lowest = new Best<PageId>(MAX_IN_LINKS, (a, b) => a - b);

  constructor(private readonly ownHost: number) {}

  add({ host, source, bytes, start, end }: LinkRow): void {
    if (host !== this.host) this.endHost();
    this.host = host;
    if (source !== this.source) {
      this.source = source;
      this.inLinkCount++;
      this.lowest.offer(source);
    }
    if (start === end) return;
    const texts = bytes.toString(undefined, start, end);
    if (!texts.includes('\n')) this.count(texts);
    else for (const text of texts.split('\n')) this.count(text);
  }

  finish(): InLinkSummary {
    this.endHost();
    const best = new Best<Tally>(MAX_ANCHORS, (a, b) => b.others - a.others || byUse(a, b));
    for (const tally of this.tallies.values()) best.offer(tally);
    return {
      anchors: best
        .chosen()
        .sort(byUse)
        .map(({ text, count }) => ({ text, count })),
      inLinkCount: this.inLinkCount,
      inLinks: this.lowest.chosen().sort((a, b) => a - b),
    };
  }

  private count(line: string): void {
    const text = anchorTextOf(line);
    let tally = this.tallies.get(text);
    if (tally === undefined) this.tallies.set(text, (tally = { text, count: 0, others: 0, pages: 0, source: NaN }));
    if (tally.source === this.source) return;
    tally.source = this.source;
    if (tally.pages++ === 0) this.ofHost.push(tally);
  }

  private endHost(): void {
    const used = this.ofHost;
    const own = this.host === this.ownHost;
    const limit = own ? FROM_ITS_OWN_HOST : FROM_ANOTHER_HOST;
    const best = new Best<Tally>(limit.texts, (a, b) => b.pages - a.pages || byText(a, b));
    for (const tally of used) best.offer(tally);
    for (const tally of best.chosen()) {
      tally.count += Math.min(tally.pages, limit.count);
      if (!own) tally.others++;
    }
    for (const tally of used) {
      tally.pages = 0;
      if (tally.count === 0) this.tallies.delete(tally.text);
    }
    this.ofHost = [];
  }
}

/** Keeps the first `limit` items of a stream by a total order. It holds at most twice as many. */
class Best<Item> {
  private readonly items: Item[] = [];
  private worst: Item | undefined;

  constructor(
    private readonly limit: number,
    private readonly compare: (a: Item, b: Item) => number,
  ) {}

  offer(item: Item): void {
    if (this.worst !== undefined && this.compare(item, this.worst) > 0) return;
    if (this.items.push(item) === 2 * this.limit) this.worst = this.chosen().at(-1);
  }

  /** Returns them in no particular order. */
  chosen(): Item[] {
    if (this.items.length > this.limit) this.items.sort(this.compare).length = this.limit;
    return this.items;
  }
}

function byUse(a: Anchor, b: Anchor): number {
  return b.count - a.count || byText(a, b);
}

function byText(a: Anchor, b: Anchor): number {
  return a.text < b.text ? -1 : 1;
}
