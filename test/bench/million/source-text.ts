import { createReadStream, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Random } from '../../../protocol/model/clock.js';

/** Shorter pages are little but menus. */
const MIN_PAGE_BYTES = 400;
/** A passage ends at a space, unless there is none within this many bytes, as in Chinese. */
const MAX_WORD_BYTES = 120;
const SPACE = 32;

export interface SourcePage {
  url: string;
  title: string;
  /** Words with one space between them. */
  text: string;
}

/** Real pages, in the order of their sites, from which passages are cut. The text lies outside V8's heap. */
export class SourceText {
  readonly titles: string[] = [];
  /** The numbers of each site's pages. */
  readonly sites = new Map<string, number[]>();
  private readonly starts = [0];
  private readonly bytes: Buffer;

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafe(capacity);
  }

  static async read(file: string): Promise<SourceText> {
    const source = new SourceText(statSync(file).size);
    for await (const line of createInterface(createReadStream(file))) source.add(JSON.parse(line));
    return source;
  }

  get size(): number {
    return this.titles.length;
  }

  add({ url, title, text }: SourcePage): void {
    if (text.length < MIN_PAGE_BYTES) return;
    const start = this.starts[this.size];
    this.starts.push(start + this.bytes.write(` ${text} `, start));
    const { host } = new URL(url);
    if (!this.sites.has(host)) this.sites.set(host, []);
    this.sites.get(host)!.push(this.size);
    this.titles.push(title);
  }

  /** Whole words from a random place in a page, of about this many bytes. It is empty where the page has no spaces. */
  passage(page: number, length: number, random: Random): string {
    const [first, last] = [this.starts[page], this.starts[page + 1] - 1];
    const from = this.nextSpace(first + Math.floor(random() * Math.max(0, last - first - length)));
    const to = from < 0 ? -1 : this.nextSpace(Math.min(last, from + length));
    return to <= from ? '' : this.bytes.toString('utf8', from + 1, to);
  }

  private nextSpace(from: number): number {
    for (let at = from; at < from + MAX_WORD_BYTES; at++) if (this.bytes[at] === SPACE) return at;
    return -1;
  }
}
