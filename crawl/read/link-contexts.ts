import { BLOCK, SPACED, TRAITS, UNSEEN } from './html-elements.js';
import { oneLine } from './text.js';

const MAX_CONTEXTS = 5000;
const CHARACTERS_BEFORE = 60;
const CHARACTERS_AFTER = 140;
const MAX_HEADING = 100;
/** Each of these starts an item of its own, so the text on its other side belongs to another link. */
const ITEMS = new Set(['li', 'tr', 'dt', 'article', 'section', 'nav', 'footer', 'option']);
const HEADING = /^h[1-6]$/;

/** The words around a link: the heading above it, and the text on both sides up to the neighbouring links. */
export interface LinkContext {
  href: string;
  text: string;
}

/** Gathers the context of each link from the parser's events. */
export class LinkContextReader {
  readonly #contexts: LinkContext[] = [];
  readonly #open: string[] = [];
  #unseenDepth = 0;
  #anchorDepth = 0;
  #headingDepth = 0;
  #heading = '';
  #before = '';
  /** The last link takes this many more characters of the text that follows it. */
  #room = 0;

  get depth(): number {
    return this.#open.length;
  }

  open(name: string, { href }: Record<string, string | undefined>): void {
    const depth = this.#open.push(name);
    if (ITEMS.has(name) || HEADING.test(name)) this.#cut();
    this.#separate(name);
    if ((TRAITS.get(name) ?? 0) & UNSEEN) this.#unseenDepth ||= depth;
    if (HEADING.test(name)) [this.#headingDepth, this.#heading] = [depth, ''];
    if (name !== 'a' || !href || href[0] === '#' || this.#contexts.length === MAX_CONTEXTS) return;
    this.#contexts.push({ href, text: `${this.#heading} ${this.#before} ` });
    this.#cut();
    this.#anchorDepth = depth;
    this.#room = CHARACTERS_AFTER;
  }

  close(): void {
    const { depth } = this;
    if (this.#unseenDepth === depth) this.#unseenDepth = 0;
    if (this.#anchorDepth === depth) this.#anchorDepth = 0;
    if (this.#headingDepth === depth) this.#headingDepth = 0;
    this.#separate(this.#open.pop() ?? '');
  }

  text(raw: string): void {
    if (this.#unseenDepth > 0) return;
    const text = raw.replace(/\s+/g, ' ');
    if (this.#headingDepth > 0) this.#heading = (this.#heading + text).slice(0, MAX_HEADING);
    if (this.#anchorDepth > 0) return;
    this.#before = (this.#before + text).slice(-CHARACTERS_BEFORE);
    if (this.#room <= 0) return;
    this.#contexts[this.#contexts.length - 1].text += text.slice(0, this.#room);
    this.#room -= text.trim().length;
  }

  finish(): LinkContext[] {
    return this.#contexts.map(({ href, text }) => ({ href, text: oneLine(text) }));
  }

  #cut(): void {
    this.#before = '';
    this.#room = 0;
  }

  #separate(name: string): void {
    if ((TRAITS.get(name) ?? 0) & (BLOCK | SPACED) && !this.#before.endsWith(' ')) this.text(' ');
  }
}
