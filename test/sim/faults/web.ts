import type { Fetcher } from '../../../crawl/mod.js';
import { type Clock, type Random, sleep } from '../../../protocol/mod.js';
import { randomWords } from '../../support/corpus.js';

const PAGES_A_SITE = 5;
const FETCH_MS = 200;

interface WebPage {
  text: string;
  links: { url: string; text: string }[];
  gone: boolean;
}

/** Small sites, each a binary tree with a link to the next site. */
export class SimWeb {
  readonly seeds: string[];
  readonly pages = new Map<string, WebPage>();
  private edits = 0;

  constructor(
    private readonly clock: Clock,
    private readonly random: Random,
    sites: number,
  ) {
    const url = (site: number, i: number) => `http://site${site % sites}.test/${i === 0 ? '' : `p${i}`}`;
    this.seeds = Array.from({ length: sites }, (_, site) => url(site, 0));
    for (let site = 0; site < sites; site++) {
      for (let i = 0; i < PAGES_A_SITE; i++) {
        const targets = [2 * i + 1, 2 * i + 2].filter((child) => child < PAGES_A_SITE).map((child) => url(site, child));
        if (i === 1) targets.push(url(site + 1, 0));
        const links = targets.map((target) => ({ url: target, text: randomWords(random, 1) }));
        this.pages.set(url(site, i), { text: this.newText(), links, gone: false });
      }
    }
  }

  /** Rewrites some pages, and takes some leaves away. */
  change(): void {
    for (const page of this.pages.values()) {
      const luck = this.random();
      if (luck < 0.2 && page.links.length === 0) page.gone = true;
      else if (luck > 0.6) page.text = this.newText();
    }
  }

  /** Rewrites each page with this probability. */
  rewrite(probability: number): void {
    for (const page of this.pages.values()) if (this.random() < probability) page.text = this.newText();
  }

  readonly fetcher: Fetcher = {
    resolve: async (url) => ({ kind: 'address', address: new URL(url).host, shareable: true }),
    close: async () => {},
    fetch: async ({ url, signal }) => {
      await sleep(this.clock, FETCH_MS * this.random(), signal);
      if (signal?.aborted) return { kind: 'failed', reason: 'the fetch was cancelled' };
      const page = this.pages.get(url);
      const response = { kind: 'response', headers: { 'content-type': 'text/html' }, private: false } as const;
      if (!page || page.gone) return { ...response, status: 404, body: new Uint8Array() };
      const links = page.links.map((link) => `<p><a href="${link.url}">${link.text}</a>`).join('');
      return { ...response, status: 200, body: Buffer.from(`<html lang=en><p>${page.text}${links}`) };
    },
  };

  /** No two texts are the same, so no page is a copy of another. */
  private newText(): string {
    return `${randomWords(this.random, 6)} edit ${++this.edits}`;
  }
}
