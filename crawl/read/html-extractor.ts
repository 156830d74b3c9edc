import { emptyDraft, type Draft } from './draft.js';
import { BLOCK, HEADING, imageSource, PREFORMATTED, SPACED, TRAITS, UNSEEN } from './html-elements.js';
import { HtmlHead } from './html-head.js';
import { MAX_IMAGES, MAX_LINKS, type Anchor } from './references.js';
import { linesOf, MAX_TEXT, oneLine, TEXT_CUT } from './text.js';
import { mayRestore, visibilityOf, type Attributes } from './visibility.js';

/** Repeats and white space are dropped later, so more are gathered than a page keeps. */
const MAX_ANCHORS = 5 * MAX_LINKS;
const MAX_PICTURES = 10 * MAX_IMAGES;
const MAX_GATHERED_TEXT = 2 * MAX_TEXT;
const MAX_FRAMES = 100;
/** Enough raw characters for any anchor text, heading or caption, however it is indented. */
const MAX_GATHERED = 4000;
/** `<noscript>` text up to this length, on a page with no other, only asks for scripts. */
const MAX_SCRIPT_NOTICE = 300;
/** Unicode's line separator stands for a `<br>` until its block ends. */
const LINE_BREAK = '\u2028';
const UNENDORSED = /(?:^|[\s,])(?:nofollow|ugc|sponsored)(?:[\s,]|$)/i;
const CONTROLS = ['aria-controls', 'data-target', 'data-bs-target'];

// What an open element has changed, beside its traits.
const FAINT = 32;
const NOSCRIPT = 64;
const FOREIGN = 128;
const INHERITED = PREFORMATTED | UNSEEN | FAINT | NOSCRIPT | FOREIGN;
const ANCHOR = 256;
const FIGURE = 512;
const CAPTION = 1024;
const TITLE = 2048;
const JSON_LD = 4096;
const ENDS_SOMETHING = HEADING | ANCHOR | FIGURE | CAPTION | JSON_LD;

/** Builds a draft from the events of one pass over an HTML document, with no tree. */
export class HtmlExtractor {
  readonly #draft = emptyDraft();
  readonly #head = new HtmlHead(this.#draft);
  readonly #controlled = new Set<string>();
  /** The states of the ancestors of the current element. */
  readonly #stack: number[] = [];
  readonly #figures: { firstPicture: number; caption: string }[] = [];
  #state = 0;
  #line = '';
  /** Characters in the finished lines, with their ends. */
  #length = 0;
  #anchor?: Anchor;
  #heading?: string;
  #caption?: string;
  #json = '';
  #firstHeading = '';
  #hasScripts = false;
  #hasOwnText = false;

  get depth(): number {
    return this.#stack.length;
  }

  open(name: string, attributes: Attributes): void {
    const parent = this.#state;
    let state = (parent & INHERITED) | (TRAITS.get(name) ?? 0);
    if (state & FAINT && mayRestore(attributes)) state &= ~FAINT;
    const mayHide = attributes.style ?? attributes.hidden ?? attributes['aria-hidden'];
    // A hidden root is a page that waits for its scripts before it shows.
    if (mayHide !== undefined && name !== 'body' && name !== 'html') {
      const visibility = visibilityOf(attributes, this.#controlled);
      if (visibility === 'hidden') state = (state | UNSEEN) & ~(BLOCK | SPACED);
      else if (visibility === 'faint') state |= FAINT;
    }
    this.#separate(state);
    if (state & HEADING) {
      if (this.#heading === undefined) this.#heading = '';
      else state &= ~HEADING;
    }
    this.#stack.push(parent);
    this.#state = state | this.#begin(name, attributes, state);
  }

  close(name: string): void {
    const state = this.#state;
    this.#separate(state);
    if (state & ENDS_SOMETHING) this.#end(name, state);
    this.#state = this.#stack.pop() ?? 0;
  }

  text(text: string): void {
    const state = this.#state;
    if (!(state & (UNSEEN | FAINT))) {
      if (this.#length + this.#line.length < MAX_GATHERED_TEXT) this.#line += text;
      else this.#draft.cut ??= TEXT_CUT;
      this.#gather(text);
    } else if (state & TITLE) this.#draft.title += text;
    else if (state & JSON_LD) this.#json += text;
  }

  closeAll(): void {
    while (this.depth > 0) this.close('');
    this.#endLine();
  }

  finish(): Draft {
    const draft = this.#draft;
    this.closeAll();
    this.#head.finish(this.#firstHeading);
    if (this.#hasScripts && !this.#hasOwnText && draft.blocks.join('').length <= MAX_SCRIPT_NOTICE) {
      draft.blocks = [];
      draft.headings = [];
      draft.needsScripts = draft.frames.length === 0;
    }
    return draft;
  }

  /** Takes what a particular element gives, and returns the state that it adds. */
  #begin(name: string, attributes: Attributes, state: number): number {
    const draft = this.#draft;
    switch (name) {
      case 'a':
      case 'area':
        return this.#beginAnchor(attributes, state);
      case 'br':
        if (!(state & UNSEEN)) this.#line += LINE_BREAK;
        return 0;
      case 'button':
        this.#noteControl(attributes);
        return 0;
      case 'img':
        if (!(state & UNSEEN)) this.#addPicture(attributes);
        return 0;
      case 'figure':
        this.#figures.push({ firstPicture: draft.pictures.length, caption: '' });
        return FIGURE;
      case 'figcaption':
        this.#caption = '';
        return CAPTION;
      case 'frame':
      case 'iframe':
        // A frame for visitors without scripts only counts them.
        if (attributes.src && !(state & NOSCRIPT) && draft.frames.length < MAX_FRAMES)
          draft.frames.push(attributes.src);
        return 0;
      case 'script':
        if (attributes.type?.includes('ld+json')) return JSON_LD;
        this.#hasScripts = true;
        return 0;
      case 'noscript':
        return NOSCRIPT;
      case 'svg':
      case 'math':
        return FOREIGN;
      case 'title':
        return state & FOREIGN || draft.title !== '' ? 0 : TITLE;
      case 'meta':
        this.#head.meta(attributes, (state & NOSCRIPT) !== 0);
        return 0;
      case 'link':
        this.#head.link(attributes, this.#hasOwnText);
        return 0;
      case 'time':
        this.#head.time(attributes);
        return 0;
      case 'base':
        draft.base ??= attributes.href;
        return 0;
      case 'html':
        draft.language ||= attributes.lang || attributes['xml:lang'];
        return 0;
      default:
        return 0;
    }
  }

  #end(name: string, state: number): void {
    const draft = this.#draft;
    if (state & ANCHOR) this.#anchor = undefined;
    if (state & HEADING) {
      const heading = oneLine(this.#heading ?? '');
      if (heading !== '') draft.headings.push(heading);
      if (name !== 'dt') this.#firstHeading ||= heading;
      this.#heading = undefined;
    }
    if (state & CAPTION) {
      const figure = this.#figures.at(-1);
      if (figure !== undefined) figure.caption ||= this.#caption ?? '';
      this.#caption = undefined;
    }
    const figure = state & FIGURE ? this.#figures.pop() : undefined;
    if (figure !== undefined) {
      for (const picture of draft.pictures.slice(figure.firstPicture)) picture.caption ||= figure.caption;
    }
    if (state & JSON_LD) {
      this.#head.jsonLd(this.#json);
      this.#json = '';
    }
  }

  /** A hidden link is still followed, since menus hide theirs, but it vouches for nothing. */
  #beginAnchor(attributes: Attributes, state: number): number {
    const { href, rel } = attributes;
    const draft = this.#draft;
    if (href === undefined || href === '' || href[0] === '#') this.#noteControl(attributes);
    if (!href) return 0;
    if (href[0] === '#' && draft.base === undefined) {
      // Such a link is the ¶ beside a heading as often as not, and then is no word of it.
      return attributes.class === 'headerlink' ? UNSEEN : 0;
    }
    if (draft.anchors.length === MAX_ANCHORS) {
      draft.cut ??= `only the first ${MAX_LINKS} links were read`;
      return 0;
    }
    const shown = !(state & (UNSEEN | FAINT));
    const endorsed = shown && (rel === undefined || !UNENDORSED.test(rel));
    this.#anchor = { href, text: shown ? (attributes.alt ?? '') : '', endorsed };
    draft.anchors.push(this.#anchor);
    return ANCHOR;
  }

  /** Remembers the ids of the elements that this one may open. */
  #noteControl(attributes: Attributes): void {
    if (attributes.href !== undefined && attributes.href.length > 1) this.#controlled.add(attributes.href.slice(1));
    for (const name of CONTROLS) {
      for (const id of attributes[name]?.match(/[^\s#,]+/g) ?? []) this.#controlled.add(id);
    }
    for (const id of attributes.onclick?.match(/(?<=['"]#?)[\w-]+(?=['"])/g) ?? []) this.#controlled.add(id);
  }

  #addPicture(attributes: Attributes): void {
    const { alt = '', title = '' } = attributes;
    const { pictures } = this.#draft;
    if (this.#anchor !== undefined && this.#anchor.text.length < MAX_GATHERED) this.#anchor.text += alt;
    const src = imageSource(attributes);
    if (src !== undefined && pictures.length < MAX_PICTURES) pictures.push({ src, alt: alt || title, caption: '' });
  }

  #gather(text: string): void {
    if (this.#anchor !== undefined && this.#anchor.text.length < MAX_GATHERED) this.#anchor.text += text;
    if (this.#heading !== undefined && this.#heading.length < MAX_GATHERED) this.#heading += text;
    if (this.#caption !== undefined && this.#caption.length < MAX_GATHERED) this.#caption += text;
  }

  /** Called at both edges of an element. */
  #separate(state: number): void {
    if (!(state & (BLOCK | SPACED))) return;
    if (state & BLOCK) this.#endLine();
    else this.#line += ' ';
    this.#gather(' ');
  }

  #endLine(): void {
    const line = this.#line.trim();
    this.#line = '';
    if (line === '') return;
    this.#length += line.length + 1;
    const rows = this.#state & PREFORMATTED ? linesOf(line) : line.split(LINE_BREAK).map(oneLine).filter(Boolean);
    if (rows.length === 0) return;
    this.#draft.blocks.push(rows.join('\n'));
    this.#hasOwnText ||= !(this.#state & NOSCRIPT);
  }
}
