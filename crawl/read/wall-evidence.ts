import { Parser } from 'htmlparser2';
import { WholeDocumentTokenizer } from './html-tokenizer.js';
import { oneLine } from './text.js';
import { type Attributes, visibilityOf } from './visibility.js';

/** A page with more prose than this is no wall, whatever else it has. */
export const MAX_WALL_PROSE = 2000;
const MAX_DEPTH = 256;
const MAX_CODE = 50_000;
const MAX_LABEL = 300;
const MAX_HEADLINES = 3;
/** Less prose than this is a heading or a motto. */
const MIN_OWN_PROSE = 30;

/** What a short page consists of. All text is in lower case. */
export interface WallEvidence {
  /** These are the title and the first headings. */
  headlines: string[];
  /** This is the visible text outside links, controls, menus, sidebars and footers. A ¶ parts its blocks. */
  prose: string;
  /** Menus, sidebars and footers have this many characters outside their links. */
  asideProse: number;
  /** This many characters of the prose come before the last button. */
  proseBeforeButton: number;
  /** This many characters of the prose lie in a form, without its paragraphs. */
  formProse: number;
  /** These are the labels of the buttons. */
  buttons: string;
  /** These are the scripts, and the attributes that name things. A page that only writes about a marker has none here. */
  code: string;
  /** The links and fields that are counted lie outside menus, sidebars and footers. */
  links: number;
  passwords: number;
  /** The page has text of its own apart from the password field: in a `<main>` without it, or under a later `<h1>`. */
  hasTextApart: boolean;
  /** The site's menus have this many links. */
  menuLinks: number;
  otherFields: number;
  hasForm: boolean;
  hasScript: boolean;
  hasCaptcha: boolean;
  /** The page has code examples, a quotation, media or a box for a message, which walls do not. */
  isDocument: boolean;
}

// These flags are the state of an open element, which its children inherit.
const SILENT = 1;
const ASIDE = 2;
const SCRIPT = 4;
const HEADLINE = 8;
const FORM = 16;
const BUTTON = 32;
const HEADER = 64;
const MAIN = 128;
const MENU = 256;

const SILENT_ELEMENTS = new Set(['a', 'style', 'noscript', 'template', 'svg', 'select', 'textarea', 'label', 'title']);
const ASIDE_ELEMENTS = new Set(['aside', 'footer', 'details']);
const ASIDE_NAME = /(?:^|\s)(?:(?:site|page|left|right)[-_])?(?:side-?bar|footer|navbar|menu|dropdown|widget)(?:\s|$)/i;
const DOCUMENT_ELEMENTS = new Set(['pre', 'blockquote', 'video', 'audio', 'dl']);
const INLINE_ELEMENTS = new Set(['a', 'b', 'i', 'em', 'strong', 'span', 'u', 'code']);
const NOT_TYPED_IN = /^(?:hidden|submit|button|image|reset|checkbox|radio|search)$/;
const CAPTCHA = /captcha|turnstile|altcha|geetest|arkoselabs/;
const WIDGET = /g-recaptcha|h-captcha|cf-turnstile/;
const SEARCH_FIELD = /^(?:q|s|query|search)$/;
const NO_IDS: ReadonlySet<string> = new Set();

export function plainEvidence(text: string): WallEvidence {
  const counts = { asideProse: 0, proseBeforeButton: 0, formProse: 0, links: 0, passwords: 0, otherFields: 0 };
  const flags = { hasForm: false, hasScript: false, hasCaptcha: false, isDocument: false };
  const texts = { headlines: [], prose: normalise(text), buttons: '', code: '' };
  return { hasTextApart: false, menuLinks: 0, ...texts, ...counts, ...flags };
}

/** Returns undefined as soon as the page proves too long for a wall. */
export function htmlEvidence(html: string): WallEvidence | undefined {
  const found = plainEvidence('');
  const stack: number[] = [];
  let state = 0;
  let isTooLong = false;
  let isAfterPassword = false;
  let isPasswordInMain = false;
  let proseApart = 0;
  const giveUp = (): void => {
    isTooLong = true;
    parser.pause();
  };
  const addProse = (text: string): void => {
    const words = text.replace(/\s+/g, ' ');
    if (words === ' ' && found.prose.endsWith(' ')) return;
    found.prose += words;
    if (state & FORM) found.formProse += words.length;
    else if (state & MAIN || isAfterPassword) proseApart += text.trim().replace(/\s+|¶/g, '').length;
    if (found.prose.length > MAX_WALL_PROSE) giveUp();
  };
  const endBlock = (name: string): void => {
    if (name === 'br') addProse(' ');
    else if (!INLINE_ELEMENTS.has(name) && !/^ ?$|¶ $/.test(found.prose.slice(-2))) addProse(' ¶ ');
  };
  const parser: Parser = new Parser(
    {
      onopentag(name, attributes) {
        if (stack.push(state) > MAX_DEPTH) return giveUp();
        endBlock(name);
        state = stateOf(name, attributes, state);
        const isHeadline = /^(?:title|h[12])$/.test(name) && !(stack.at(-1)! & (SILENT | ASIDE));
        if (isHeadline && found.headlines.length < MAX_HEADLINES) {
          found.headlines.push('');
          state |= HEADLINE;
        }
        const { passwords } = found;
        noteElement(found, name, attributes, state);
        if (found.passwords > passwords) isPasswordInMain ||= (state & MAIN) !== 0;
        if (name === 'h1' && passwords > 0 && !(state & FORM)) isAfterPassword = true;
      },
      onclosetag(name) {
        state = stack.pop() ?? 0;
        endBlock(name);
      },
      ontext(text) {
        if (state & SCRIPT) return addCode(found, text);
        const last = found.headlines.length - 1;
        if (state & HEADLINE && found.headlines[last].length < MAX_LABEL)
          found.headlines[last] += text.slice(0, MAX_LABEL);
        if (state & BUTTON) addButton(found, text);
        else if (!(state & (SILENT | ASIDE))) addProse(text);
        else if (!(state & SILENT)) found.asideProse += text.trim().length;
      },
    },
    { Tokenizer: WholeDocumentTokenizer },
  );
  parser.end(html);
  if (isTooLong) return undefined;
  const { headlines, prose, buttons, code } = found;
  const texts = { prose: normalise(prose).replace(/ ¶$/, ''), buttons: normalise(buttons), code: code.toLowerCase() };
  found.hasTextApart = !isPasswordInMain && proseApart >= MIN_OWN_PROSE;
  return { ...found, ...texts, headlines: headlines.map(normalise) };
}

function stateOf(name: string, attributes: Attributes, parent: number): number {
  if (name === 'script') return parent | SCRIPT;
  if (name === 'button') return parent | BUTTON;
  if (name === 'form') return parent | FORM;
  if (name === 'header') return parent | HEADER | MENU;
  if (name === 'nav') return parent | ASIDE | MENU;
  if (name === 'main') return parent | MAIN;
  if (name === 'html' || name === 'body') return parent;
  const { id = '', class: names = '', role = '' } = attributes;
  if (ASIDE_ELEMENTS.has(name) || role === 'navigation' || role === 'complementary') return parent | ASIDE;
  if (ASIDE_NAME.test(`${id} ${names}`)) return parent | ASIDE;
  // Some frameworks put a whole page into one form, so a paragraph never counts as part of it.
  const state = name === 'p' ? parent & ~FORM : parent;
  // A hidden login box is a pop-up, but hidden text may be a whole article that a script reveals.
  if (visibilityOf(attributes, NO_IDS) === 'hidden' && /log-?in|sign-?in|modal|popup/i.test(`${id} ${names}`)) {
    return state | ASIDE;
  }
  return SILENT_ELEMENTS.has(name) ? state | SILENT : state;
}

function noteElement(found: WallEvidence, name: string, attributes: Attributes, state: number): void {
  const { id = '', class: names = '', name: field = '', src = '', action = '' } = attributes;
  const naming = `${id} ${names} ${field} ${src} ${action}`.slice(0, MAX_LABEL).toLowerCase();
  if (naming.trim() !== '') addCode(found, ` ${naming} `);
  if (name === 'script') found.hasScript ||= !attributes.type?.includes('ld+json');
  if (name === 'a' && state & MENU) found.menuLinks++;
  if (state & (ASIDE | HEADER)) return;
  const isCaptcha = CAPTCHA.test(naming);
  found.hasCaptcha ||=
    isCaptcha && ((state & FORM) !== 0 || 'data-sitekey' in attributes || name === 'iframe' || WIDGET.test(names));
  found.hasForm ||= name === 'form';
  found.isDocument ||= DOCUMENT_ELEMENTS.has(name);
  if (name === 'a') found.links++;
  if (name !== 'input' && name !== 'textarea') return;
  const type = attributes.type?.toLowerCase() ?? 'text';
  if (type === 'password') found.passwords++;
  else if (type === 'submit' || type === 'button') addButton(found, attributes.value ?? '');
  else if (name === 'textarea') found.isDocument ||= !isCaptcha;
  else if (!NOT_TYPED_IN.test(type) && !isCaptcha && !SEARCH_FIELD.test(field)) found.otherFields++;
}

function addCode(found: WallEvidence, text: string): void {
  found.code += text.slice(0, Math.max(0, MAX_CODE - found.code.length));
}

function addButton(found: WallEvidence, label: string): void {
  found.proseBeforeButton = found.prose.length;
  if (found.buttons.length < MAX_LABEL) found.buttons += ` ${oneLine(label.slice(0, MAX_LABEL))}`;
}

function normalise(text: string): string {
  return oneLine(text).toLowerCase().replaceAll('’', "'");
}
