import { hasCredentials, normaliseUrl } from '../url/url.js';
import type { Image, Link } from './page.js';
import { label } from './text.js';

export const MAX_LINKS = 20_000;
export const MAX_IMAGES = 500;
/** This limits URLs and anchor texts together. A long `<base>` could otherwise turn a small page into a huge record. */
const MAX_LINK_CHARACTERS = 2_000_000;
const MAX_ANCHOR_TEXT = 200;
const MAX_IMAGE_TEXT = 300;

/** A raw link is a link as the document spells it, before its URL is resolved. */
export type RawLink = Omit<Link, 'url'> & { href: string };

export type RawImage = Omit<Image, 'url'> & { src: string };

/** Returns the normalised URL if it may be stored and shared. A URL with a user name or password may not. */
export function shareableUrl(href: string, base: string): string | undefined {
  const url = normaliseUrl(href, base);
  return url === undefined || hasCredentials(url) ? undefined : url;
}

/**
 * Resolves the references of one document. All the links to parts of one target cost a single parse. A link's query is
 * encoded as UTF-8, whatever the page's charset.
 */
export class ReferenceResolver {
  readonly #urls = new Map<string, string | undefined>();
  readonly #base: string;

  constructor(
    private readonly pageUrl: string,
    base: string | undefined,
  ) {
    const url = new URL((base === undefined ? undefined : normaliseUrl(base, pageUrl)) ?? pageUrl);
    // The page's own password is no part of the links that its author wrote.
    url.username = url.password = '';
    this.#base = url.href;
  }

  resolve(href: string): string | undefined {
    const fragment = href.indexOf('#');
    const target = fragment < 0 ? href : href.slice(0, fragment + 1);
    if (this.#urls.has(target)) return this.#urls.get(target);
    const url = shareableUrl(target, this.#base);
    this.#urls.set(target, url);
    return url;
  }

  resolveAll(hrefs: string[]): string[] {
    return [...new Set(hrefs.flatMap((href) => this.resolve(href) ?? []))];
  }

  /** Returns one link for each pair of target and anchor text, and none to the page itself. */
  links(anchors: RawLink[], nofollow: boolean): { links: Link[]; cut?: string } {
    const links = new Map<string, Link>();
    let characters = 0;
    for (const anchor of anchors) {
      const url = this.resolve(anchor.href);
      if (url === undefined || url === this.pageUrl) continue;
      const text = label(anchor.text, MAX_ANCHOR_TEXT);
      const endorsed = anchor.endorsed && !nofollow;
      const earlier = links.get(`${url} ${text}`);
      if (earlier !== undefined) {
        earlier.endorsed ||= endorsed;
        continue;
      }
      characters += url.length + text.length;
      if (links.size === MAX_LINKS || characters > MAX_LINK_CHARACTERS) {
        return { links: [...links.values()], cut: `only the first ${links.size} links were read` };
      }
      links.set(`${url} ${text}`, { url, text, endorsed });
    }
    return { links: [...links.values()] };
  }

  images(found: RawImage[]): Image[] {
    const images = new Map<string, Image>();
    for (const { src, alt, caption } of found) {
      const url = this.resolve(src);
      if (url === undefined || url === this.pageUrl) continue;
      const image = images.get(url) ?? { url, alt: '', caption: '' };
      image.alt ||= label(alt, MAX_IMAGE_TEXT);
      image.caption ||= label(caption, MAX_IMAGE_TEXT);
      if (images.set(url, image).size === MAX_IMAGES) break;
    }
    return [...images.values()];
  }
}
