import { emptyExtraction, type Extraction } from './extraction.js';
import { HtmlBlocks } from './html-blocks.js';
import { BLOCK, FOREIGN, imageSource, NOSCRIPT, PREFORMATTED, SPACED, TRAITS, UNSEEN } from './html-elements.js';
import { type ContentOptions, fillContent, type ContentReport } from './html-content.js';
import { HtmlHead } from './html-head.js';
import { inlineRoleOf } from './html-inline.js';
import type { PlacedImage } from './html-region.js';
import { MAX_IMAGES, MAX_LINKS, type RawLink } from './references.js';
import { isExecutable, isMountPoint } from './script-shell.js';
import { type Attributes, mayRestore, visibilityOf } from './visibility.js';

/** More links are gathered than a page keeps, because repeats and white space are dropped later. */
const MAX_ANCHORS = 5 * MAX_LINKS;
const MAX_RAW_IMAGES = 10 * MAX_IMAGES;
const MAX_FRAMES = 100;
const MAX_LINKED_PAGES = 500;
/** This many raw characters suffice for any anchor text or caption, however it is indented. */
const MAX_GATHERED = 4000;
const UNENDORSED = /(?:^|[\s,])(?:nofollow|ugc|sponsored)(?:[\s,]|$)/i;
/** A `<link>` of these kinds names a page that readers reach from this one, perhaps through a script. */
const SEQUENCE = /(?:^|\s)(?:next|prev|previous)(?:\s|$)/i;
const FORUM_ENTITY = /"@type"\s*:\s*"(?:DiscussionForumPosting|QAPage)"/;
const CONTROLS = ['aria-controls', 'data-target', 'data-bs-target'];

// These flags record an open element's state. They continue the bits of the traits in html-elements.ts.
const ILLEGIBLE = 128;
const ANCHOR = 256;
const FIGURE = 512;
const CAPTION = 1024;
const TITLE = 2048;
const JSON_LD = 4096;
const SPOKEN = 8192;
const CHIP = 16384;
const CLOSED = 1 << 15;
const REVEALED = 1 << 16;
const MOUNT = 1 << 17;
const INERT = 1 << 18;
const INHERITED = INERT | PREFORMATTED | UNSEEN | ILLEGIBLE | NOSCRIPT | FOREIGN | SPOKEN | CLOSED | REVEALED;
const ENDS_SOMETHING = ANCHOR | FIGURE | CAPTION | JSON_LD | MOUNT;

/** Extracts a page's content from the parser's events in one pass, without building a tree. */
export class HtmlExtractor {
  readonly #draft = emptyExtraction();
  readonly #head = new HtmlHead(this.#draft, () => this.#blocks);
  readonly #controlled = new Set<string>();
  /** These are the states of the ancestors of the current element. */
  readonly #stack: number[] = [];
  readonly #figures: { firstImage: number; caption: string }[] = [];
  readonly #blocks = new HtmlBlocks();
  readonly #images: PlacedImage[] = [];
  readonly #linkedPages: string[] = [];
  #state = 0;
  #anchor?: RawLink;
  #caption?: string;
  #json = '';
  #hasScripts = false;
  #isForum = false;
  #hasOwnText = false;
  /** This counts the characters in elements that a script may reveal. */
  #closedLength = 0;
  /** This is true from the start of an application's mount point until text or an image comes. */
  #isMountEmpty = false;
  #hasEmptyMount = false;

  constructor(private readonly options: ContentOptions) {}

  get depth(): number {
    return this.#stack.length;
  }

  open(name: string, attributes: Attributes): void {
    const parent = this.#state;
    if (name === 'img') this.#addFormula(attributes);
    const state = this.#stateOf(name, attributes, parent);
    if (!(parent & UNSEEN)) this.#blocks.open(state & UNSEEN ? '' : name, state & UNSEEN ? {} : attributes, state);
    if (name === 'a' && state & (UNSEEN | SPOKEN)) this.#blocks.notePermalink(attributes);
    this.#separate(state);
    this.#stack.push(parent);
    this.#state = state | this.#begin(name, attributes, state);
  }

  close(): void {
    const state = this.#state;
    this.#separate(state);
    if (state & ENDS_SOMETHING) this.#end(state);
    this.#state = this.#stack.pop() ?? 0;
    if (!(this.#state & UNSEEN)) this.#blocks.close();
  }

  text(text: string): void {
    const state = this.#state;
    if (!(state & (UNSEEN | ILLEGIBLE))) {
      if (!(state & SPOKEN)) this.#blocks.text(text);
      if (!(state & NOSCRIPT) && (this.#isMountEmpty || !this.#hasOwnText) && text.trim() !== '') {
        this.#hasOwnText = true;
        this.#isMountEmpty = false;
      }
      this.#gather(text);
    } else if (state & TITLE) this.#draft.title += text;
    else if (state & JSON_LD) this.#json += text;
    else if (state & CLOSED) this.#closedLength += text.trim().length;
  }

  closeAll(): void {
    while (this.depth > 0) this.close();
    this.#blocks.endLine();
  }

  finish(): ContentReport & { extraction: Extraction; closedLength: number } {
    const extraction = this.#draft;
    this.closeAll();
    extraction.cut ??= this.#blocks.cut;
    const hrefs = new Set(this.#linkedPages.length === 0 ? [] : extraction.anchors.map(({ href }) => href));
    for (const href of this.#linkedPages)
      if (!hrefs.has(href)) extraction.anchors.push({ href, text: '', endorsed: false });
    const body = {
      blocks: this.#blocks.blocks,
      images: this.#images,
      hasScripts: this.#hasScripts,
      hasEmptyMount: this.#hasEmptyMount,
      isForum: this.#isForum,
    };
    const report = fillContent(extraction, body, this.options);
    this.#head.finish(report.firstHeading);
    return { ...report, extraction, closedLength: this.#closedLength };
  }

  /** Returns the traits and the visibility that an element has by itself and from its parent. */
  #stateOf(name: string, attributes: Attributes, parent: number): number {
    const isShadowRoot = name === 'template' && (attributes.shadowrootmode ?? attributes.shadowroot) !== undefined;
    const traits = isShadowRoot ? 0 : (TRAITS.get(name) ?? 0);
    let state = (parent & INHERITED) | traits | (name === 'template' && !isShadowRoot ? INERT : 0);
    if (state & UNSEEN) return traits & UNSEEN ? state & ~CLOSED : state;
    const unseen = (state | UNSEEN) & ~(BLOCK | SPACED);
    if (state & ILLEGIBLE && mayRestore(attributes)) state &= ~ILLEGIBLE;
    const mayHide = attributes.style ?? attributes.hidden ?? attributes['aria-hidden'];
    // A page that hides `<html>` or `<body>` does so only until its scripts have run, so its text counts.
    if (mayHide !== undefined && name !== 'body' && name !== 'html') {
      const visibility = visibilityOf(attributes, this.#controlled);
      if (visibility === 'hidden') return unseen;
      if (visibility === 'illegible') state |= ILLEGIBLE;
      else if (visibility === 'closed') {
        if (!this.options.reveal || state & REVEALED || name === 'aside') return unseen | CLOSED;
        state |= REVEALED;
      }
    }
    const role = inlineRoleOf(name, attributes, (state & PREFORMATTED) !== 0);
    if (role === 'ornament') return unseen;
    if (role !== undefined) return state | (role === 'spoken' ? SPOKEN : CHIP);
    if (!isMountPoint(name, attributes)) return state;
    this.#isMountEmpty = true;
    return state | MOUNT;
  }

  /** Handles the start tag of an element that has a special meaning, and returns the state flags that it adds. */
  #begin(name: string, attributes: Attributes, state: number): number {
    const extraction = this.#draft;
    switch (name) {
      case 'a':
      case 'area':
        return state & INERT ? 0 : this.#beginAnchor(attributes, state);
      case 'button':
        this.#noteControl(attributes);
        return 0;
      case 'img':
        if (!(state & UNSEEN)) this.#addImage(attributes);
        return 0;
      case 'figure':
        this.#figures.push({ firstImage: this.#images.length, caption: '' });
        return FIGURE;
      case 'figcaption':
        this.#caption = '';
        return CAPTION;
      case 'frame':
      case 'iframe':
        // A frame inside `<noscript>` is only there to track visitors.
        if (attributes.src && !(state & NOSCRIPT) && extraction.frames.length < MAX_FRAMES)
          extraction.frames.push(attributes.src);
        return 0;
      case 'script':
        if (attributes.type?.includes('ld+json')) return JSON_LD;
        this.#hasScripts ||= isExecutable(attributes);
        return 0;
      case 'title':
        return state & FOREIGN || extraction.title !== '' ? 0 : TITLE;
      default:
        if (name === 'link') this.#noteLinkedPage(attributes);
        this.#head.open(name, attributes, (state & NOSCRIPT) !== 0, this.#hasOwnText);
        return 0;
    }
  }

  #end(state: number): void {
    if (state & ANCHOR) this.#anchor = undefined;
    if (state & MOUNT) this.#hasEmptyMount ||= this.#isMountEmpty;
    if (state & CAPTION) {
      const figure = this.#figures.at(-1);
      if (figure !== undefined) figure.caption ||= this.#caption ?? '';
      this.#caption = undefined;
    }
    const figure = state & FIGURE ? this.#figures.pop() : undefined;
    if (figure !== undefined) {
      for (const { image } of this.#images.slice(figure.firstImage)) image.caption ||= figure.caption;
    }
    if (state & JSON_LD) {
      this.#head.jsonLd(this.#json);
      this.#isForum ||= FORUM_ENTITY.test(this.#json);
      this.#json = '';
    }
  }

  /** MediaWiki hides a formula's MathML and shows a picture of it, whose `alt` is its TeX. A sentence needs one of them. */
  #addFormula({ class: classes, alt }: Attributes): void {
    if (alt && classes?.includes('mwe-math-fallback-image'))
      this.text(alt.replace(/^\{\\(?:display|text)style (.*)\}$/s, '$1'));
  }

  /** A hidden link is still followed, since menus hide theirs, but it passes no rank. */
  #beginAnchor(attributes: Attributes, state: number): number {
    const { href, rel } = attributes;
    const extraction = this.#draft;
    if (href === undefined || href === '' || href[0] === '#') this.#noteControl(attributes);
    if (!href) return 0;
    if (href[0] === '#' && extraction.base === undefined) return 0;
    if (extraction.anchors.length === MAX_ANCHORS) {
      extraction.cut ??= `only the first ${MAX_LINKS} links were read`;
      return 0;
    }
    const shown = !(state & (UNSEEN | ILLEGIBLE));
    const endorsed = shown && (rel === undefined || !UNENDORSED.test(rel));
    this.#anchor = { href, text: shown ? (attributes.alt ?? '') : '', endorsed };
    extraction.anchors.push(this.#anchor);
    return ANCHOR;
  }

  #noteLinkedPage({ rel = '', href, hreflang }: Attributes): void {
    const isPage = SEQUENCE.test(rel) || (hreflang !== undefined && /alternate/i.test(rel));
    if (href && isPage && this.#linkedPages.length < MAX_LINKED_PAGES) this.#linkedPages.push(href);
  }

  /** Remembers the ids of the elements that this one may open. */
  #noteControl(attributes: Attributes): void {
    if (attributes.href !== undefined && attributes.href.length > 1) this.#controlled.add(attributes.href.slice(1));
    for (const name of CONTROLS) {
      for (const id of attributes[name]?.match(/[^\s#,]+/g) ?? []) this.#controlled.add(id);
    }
    for (const id of attributes.onclick?.match(/(?<=['"]#?)[\w-]+(?=['"])/g) ?? []) this.#controlled.add(id);
  }

  #addImage(attributes: Attributes): void {
    const { alt = '', title = '' } = attributes;
    if (this.#anchor !== undefined && this.#anchor.text.length < MAX_GATHERED) this.#anchor.text += alt;
    const src = imageSource(attributes);
    if (src === undefined || this.#images.length === MAX_RAW_IMAGES) return;
    this.#isMountEmpty = false;
    this.#images.push({ image: { src, alt: alt || title, caption: '' }, region: this.#blocks.region });
  }

  #gather(text: string): void {
    if (this.#anchor !== undefined && this.#anchor.text.length < MAX_GATHERED) this.#anchor.text += text;
    if (this.#caption !== undefined && this.#caption.length < MAX_GATHERED) this.#caption += text;
  }

  /** Keeps an element's words apart from its neighbours', if it requires that, at both its start and its end. */
  #separate(state: number): void {
    if (state & (BLOCK | SPACED | CHIP)) this.#gather(' ');
    if (state & CHIP) this.#blocks.closeWord();
  }
}
