import { type BlockStyle, styledBlock } from './blocks.js';
import { BLOCK, PREFORMATTED, SPACED } from './html-elements.js';
import {
  continuesWord,
  endsInWord,
  isMark,
  isPermalinkSign,
  isTagList,
  mayBeMark,
  startsWithWord,
} from './html-inline.js';
import { HtmlLine, LINE_BREAK } from './html-line.js';
import { commonAncestor, type PlacedBlock, type Region } from './html-region.js';
import { columnSpanOf, mergeRow, type OpenRow } from './html-table.js';
import { MAX_TEXT, TEXT_CUT } from './text.js';
import type { Attributes } from './visibility.js';

const MAX_GATHERED_TEXT = 2 * MAX_TEXT;
const MAX_BLOCKS = 200_000;
const MAX_ANCHOR = 200;
const PARAGRAPH: BlockStyle = { kind: 'paragraph' };
const QUOTATION: BlockStyle = { kind: 'quotation' };
const CODE: BlockStyle = { kind: 'code' };

/** This is what an open element means for the text inside it. */
interface Context extends Region {
  parent?: Context;
  traits: number;
  style: BlockStyle;
  listDepth: number;
  isOrdered: boolean;
  isLink: boolean;
  isButton: boolean;
  isUnquotable: boolean;
  row?: OpenRow;
  /** This is where a link, a superscript or a possible mark starts. */
  start?: { line: HtmlLine; piece: number };
}

/** Turns the visible elements and text of a page into blocks. */
export class HtmlBlocks {
  readonly blocks: PlacedBlock[] = [];
  /** This says why the rest of the text was not read. */
  cut?: string;
  #context: Context = {
    name: '',
    attributes: {},
    parent: undefined,
    depth: 0,
    traits: 0,
    style: PARAGRAPH,
    listDepth: 0,
    isOrdered: false,
    isLink: false,
    isButton: false,
    isUnquotable: false,
    row: undefined,
    start: undefined,
  };
  #line = new HtmlLine();
  /** This holds all the text of the line, and is undefined while the line has only white space. */
  #holder?: Region;
  #lineLength = 0;
  #linkLength = 0;
  #length = 0;
  #hasCode = false;
  #control?: string;
  #endsInBreak = false;
  /** This is set where the next text must not continue the last word. */
  #isWordClosed = false;
  /** This is the target of the link that has just ended, until more text comes. */
  #lastHref?: string;
  /** This is the last id since the last text, so a link to it leads to the text that comes next. */
  #pendingId?: string;
  /** These are the ids that lead to the current line. */
  #ids: { permalink?: string; inner?: string; preceding?: string } = {};

  get region(): Region {
    return this.#context;
  }

  open(name: string, attributes: Attributes, traits: number): void {
    const parent = this.#context;
    this.#separate(name, traits);
    const context: Context = {
      name,
      attributes,
      parent,
      depth: parent.depth + 1,
      traits,
      style: traits & BLOCK ? styleOf(name, attributes, traits, parent) : parent.style,
      listDepth: parent.listDepth,
      isOrdered: parent.isOrdered,
      isLink: parent.isLink,
      isButton: parent.isButton || name === 'button' || attributes.role === 'button',
      isUnquotable: parent.isUnquotable || attributes['data-nosnippet'] !== undefined,
      row: undefined,
      start: undefined,
    };
    this.#context = context;
    const id = attributes.id || (name === 'a' ? attributes.name : undefined);
    if (id) this.#noteId(id, context);
    this.#begin(context, parent);
  }

  close(): void {
    const context = this.#context;
    const { name, start, row } = context;
    if (start?.line === this.#line) {
      if (name === 'a') this.#endLink(context, start.piece);
      else if (name === 'sup') this.#endSuperscript(start.piece);
      this.#dropMark(context, start.piece);
    }
    this.#separate(name, context.traits);
    if (row !== undefined) mergeRow(this.blocks, row);
    this.#context = context.parent ?? context;
  }

  text(text: string): void {
    const context = this.#context;
    const length = text.trim().length;
    if (length === 0 && this.#holder === undefined && context.style !== CODE) return;
    if (this.#length >= MAX_GATHERED_TEXT) this.cut ??= TEXT_CUT;
    if (this.blocks.length >= MAX_BLOCKS) this.cut ??= `only the first ${MAX_BLOCKS} blocks of text were read`;
    if (this.cut !== undefined) return;
    this.#length += text.length;
    if (this.#isWordClosed && startsWithWord(text) && endsInWord(this.#line.before(this.#line.pieces.length))) {
      this.#line.add(' ');
    }
    this.#isWordClosed = false;
    this.#lastHref = undefined;
    this.#line.add(text, context.isUnquotable);
    if (length === 0) return;
    if (this.#holder === undefined) this.#ids.preceding = this.#pendingId;
    this.#holder = commonAncestor(this.#holder ?? context, context);
    this.#pendingId = undefined;
    this.#endsInBreak = false;
    this.#lineLength += length;
    if (context.isLink) this.#linkLength += length;
    if (context.isButton) this.#control ??= text;
  }

  /** Keeps the words on both sides of this place apart. */
  closeWord(): void {
    this.#isWordClosed = true;
  }

  /** Notes the target of a link whose text is not shown, such as the sign beside a heading. */
  notePermalink({ href }: Attributes): void {
    if (href?.[0] === '#' && href.length > 1) this.#ids.permalink ??= decodeFragment(href.slice(1));
  }

  endLine(): void {
    const region = this.#holder;
    if (region === undefined && this.#line.pieces.length === 0) return;
    const { style } = this.#context;
    const { text, unquotable } = this.#line.finish(style === CODE);
    if (region !== undefined && text !== '') {
      const block = styledBlock(style, text, unquotable);
      if (isTitle(style)) {
        const anchor = style.anchor ?? this.#ids.permalink ?? this.#ids.inner ?? this.#ids.preceding;
        block.anchor = anchor !== undefined && anchor.length <= MAX_ANCHOR ? anchor : undefined;
        block.text = text.replaceAll('\n', ' ');
      }
      this.blocks.push({
        block,
        region,
        linkShare: this.#linkLength / this.#lineLength,
        hasCode: this.#hasCode || (style === CODE && region.name !== 'textarea'),
        control: this.#control,
      });
    }
    this.#line = new HtmlLine();
    this.#holder = this.#control = undefined;
    this.#lineLength = this.#linkLength = 0;
    this.#endsInBreak = this.#hasCode = false;
    this.#ids = {};
  }

  #begin(context: Context, parent: Context): void {
    const { name, attributes } = context;
    switch (name) {
      case 'a':
        // A heading often links to itself, or back to the table of contents.
        context.isLink ||= attributes.href !== undefined && !(attributes.href[0] === '#' && isTitle(context.style));
        // Editors split one link into several, so only links to different places are different words.
        if (this.#lastHref !== undefined && this.#lastHref !== attributes.href && context.style !== CODE)
          this.closeWord();
        context.start = { line: this.#line, piece: this.#line.pieces.length };
        break;
      case 'i':
      case 'span':
        if (context.style === CODE) break;
        if (isTagList(parent.attributes)) this.closeWord();
        if (mayBeMark(attributes, context.style.kind === 'heading'))
          context.start = { line: this.#line, piece: this.#line.pieces.length };
        break;
      case 'code':
      case 'tt':
      case 'kbd':
        this.#hasCode = true;
        break;
      case 'sup':
        context.start = { line: this.#line, piece: this.#line.pieces.length };
        break;
      case 'ol':
      case 'ul':
      case 'menu':
      case 'dir':
        context.listDepth++;
        context.isOrdered = name === 'ol';
        break;
      case 'tr':
        context.row = { region: context, cells: [] };
        break;
      case 'td':
      case 'th':
        parent.row?.cells.push({
          first: this.blocks.length,
          isHeader: name === 'th' || parent.parent?.name === 'thead',
          span: columnSpanOf(attributes.colspan),
        });
        break;
      case 'br':
        // Two breaks in a row are how many pages end a paragraph.
        if (this.#endsInBreak && context.style !== CODE && !isTitle(context.style)) this.endLine();
        else if (this.#holder !== undefined) {
          this.#line.add(LINE_BREAK);
          this.#endsInBreak = true;
        }
    }
  }

  #noteId(id: string, { name, style }: Context): void {
    if (isTitle(style)) this.#ids.inner ??= id;
    else if (name !== 'body' && name !== 'html') this.#pendingId = id;
  }

  #endLink({ attributes, style }: Context, piece: number): void {
    const { href = '' } = attributes;
    const { pieces } = this.#line;
    // A link that only a script follows has no target that another could share.
    if (piece < pieces.length) this.#lastHref = /^(?:#?$|javascript:)/.test(href) ? '\0' : href;
    if (!href.includes('#') || style === CODE || (href[0] !== '#' && !isTitle(style))) return;
    const text = this.#line.since(piece);
    if (text === undefined || !isPermalinkSign(text)) return;
    // A sign that is the whole of a term or a cell is its subject, as in an index of operators.
    if (this.#lineLength === text.trim().length && style.kind !== 'heading' && text.trim() !== '¶') return;
    pieces.fill('', piece);
    this.notePermalink(attributes);
  }

  #dropMark({ name, attributes, style }: Context, piece: number): void {
    const isInHeading = style.kind === 'heading';
    if (name === 'sup' || (name === 'a' && !isInHeading)) return;
    const text = this.#line.since(piece)?.trim();
    if (!text || !isMark(name, attributes, text, isInHeading)) return;
    if (name === 'a' && text.length === this.#lineLength && /\p{L}/u.test(text)) return;
    this.#line.pieces.fill('', piece);
    this.notePermalink(attributes);
  }

  #endSuperscript(piece: number): void {
    const line = this.#line;
    const text = line.since(piece);
    if (!text) return;
    const before = line.before(piece);
    if (this.#lastHref === undefined && continuesWord(before, text.trim())) return;
    if (endsInWord(before) && startsWithWord(text)) line.pieces[piece] = ` ${line.pieces[piece]}`;
    this.closeWord();
  }

  /** Ends the line or adds a space, as the element requires at both its start and its end. */
  #separate(name: string, traits: number): void {
    const { style, parent } = this.#context;
    if (traits & BLOCK) {
      // Highlighters wrap each line of code in a block element.
      const isLineOfCode = style === CODE && parent?.style === CODE && !(traits & PREFORMATTED);
      if (!isLineOfCode && !(style === CODE && name === 'div')) this.endLine();
      else if (!/(?:^|[\n\u2028])$/.test(this.#line.before(this.#line.pieces.length))) this.#line.add('\n');
    } else if (traits & SPACED && name !== 'br' && this.#holder !== undefined) this.#line.add(' ');
  }
}

function isTitle({ kind }: BlockStyle): boolean {
  return kind === 'heading' || kind === 'term';
}

function styleOf(name: string, attributes: Attributes, traits: number, parent: Context): BlockStyle {
  if (traits & PREFORMATTED || parent.style === CODE) return CODE;
  const anchor = attributes.id || undefined;
  if (/^h[1-6]$/.test(name)) return { kind: 'heading', level: Number(name[1]), anchor };
  if (attributes.role === 'heading') {
    return { kind: 'heading', level: Math.min(6, Math.max(1, parseInt(attributes['aria-level'] ?? '') || 2)), anchor };
  }
  if (name === 'dt') return { kind: 'term', anchor };
  if (name === 'li')
    return { kind: 'item', level: Math.max(1, parent.listDepth), ordered: parent.isOrdered || undefined };
  if (name === 'blockquote') return QUOTATION;
  // A heading that was never closed must not turn the rest of the page into headings.
  const endsTitle = isTitle(parent.style) && name !== 'div' && parent.style.kind === 'heading';
  return name === 'dd' || name === 'table' || endsTitle ? PARAGRAPH : parent.style;
}

function decodeFragment(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}
