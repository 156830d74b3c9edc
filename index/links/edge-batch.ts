import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { Numbering } from '../encoding/numbering.js';
import { packNumbers, unpackNumbers } from '../encoding/varint-lists.js';
import type { PageId } from '../model/mod.js';

/** A batch holds the encoded links of some pages. Each distinct target and anchor text is stored once. */
export interface EdgeBatch {
  /** These are the targets' page ids, as varints. */
  targets: Uint8Array<ArrayBuffer>;
  /** These are the anchor texts, as lines of UTF-8. */
  texts: Uint8Array<ArrayBuffer>;
  /** Each page is stored as varints: its id, its host, each link's target (from 1) and text (from 0), then a 0. */
  links: Uint8Array<ArrayBuffer>;
}

export class EdgeBatchWriter {
  size = 0;
  private targets = new Numbering<PageId>();
  private texts = new Numbering<string>();
  private readonly links = new ByteWriter();
  private source: PageId | undefined;

  /** A page's links must be added one after another. Returns whether this is the page's first link in the batch. */
  add(source: PageId, host: number, target: PageId, text: string): boolean {
    const first = source !== this.source;
    if (first) {
      if (this.source !== undefined) this.links.varint(0);
      this.source = source;
      this.links.varint(source);
      this.links.varint(host);
    }
    this.links.varint(this.targets.of(target) + 1);
    this.links.varint(this.texts.of(text));
    this.size++;
    return first;
  }

  /** Returns the links that were added since the last call. */
  take(): EdgeBatch {
    if (this.source !== undefined) this.links.varint(0);
    const texts = Buffer.from(this.texts.values.join('\n'));
    const batch = { targets: packNumbers(this.targets.values), texts, links: this.links.copy() };
    this.targets = new Numbering();
    this.texts = new Numbering();
    this.source = undefined;
    this.size = this.links.length = 0;
    return batch;
  }
}

/** Iterates over a batch's pages and links. It throws a RangeError when it reaches malformed data. */
export class EdgeBatchReader {
  readonly targets: PageId[];
  readonly texts: string[];
  /** `source` and `host` describe the current page. */
  source: PageId = 0;
  host = 0;
  /** `target` and `text` describe the current link, as indexes into `targets` and `texts`. */
  target = 0;
  text = 0;
  private readonly links: ByteReader;

  constructor({ targets, texts, links }: EdgeBatch) {
    this.targets = unpackNumbers(targets);
    this.texts = Buffer.from(texts.buffer, texts.byteOffset, texts.length).toString().split('\n');
    this.links = new ByteReader(links);
  }

  nextPage(): boolean {
    if (this.links.done) return false;
    this.source = this.links.varint();
    this.host = this.links.varint();
    return true;
  }

  nextLink(): boolean {
    this.target = this.links.varint() - 1;
    if (this.target < 0) return false;
    this.text = this.links.varint();
    if (this.target >= this.targets.length || this.text >= this.texts.length) throw new RangeError('malformed batch');
    return true;
  }
}
