import { DecodingMode, EntityDecoder, htmlDecodeTree } from 'entities/decode';
import { QuoteType, Tokenizer, type TokenizerCallbacks } from 'htmlparser2';

const [BANG, QUOTE, APOSTROPHE, SLASH, EQUALS, GT, QUESTION] = Array.from('!"\'/=>?', (sign) => sign.charCodeAt(0));
/** These elements hold text up to their end tag. Only those of the second kind may have character references in it. */
const RAW_TEXT = ['script', 'style', 'iframe', 'noembed', 'noframes', 'xmp'];
const ESCAPABLE_TEXT = ['title', 'textarea'];
const END_TAGS = new Map(
  [...RAW_TEXT, ...ESCAPABLE_TEXT].map((name) => [name, new RegExp(`</${name}[ \\t\\n\\f\\r/>]`, 'gi')]),
);
const TEXT_ELEMENT = new RegExp(`(?:${[...END_TAGS.keys()].join('|')}|plaintext)(?=[ \\t\\n\\f\\r/>])`, 'iy');
const COMMENT_END = /--!?>/g;

const isSpace = (code: number): boolean => code === 32 || code === 10 || code === 9 || code === 13 || code === 12;
const isLetter = (code: number): boolean => (code | 32) >= 97 && (code | 32) <= 122;
const endsName = (code: number): boolean => code <= GT && (code === GT || code === SLASH || isSpace(code));

/**
 * Gives htmlparser2's parser the tokens that its own tokenizer would, for a whole HTML document in one `write`. That one
 * steps through every character, of which most lie in scripts, text and attribute values. This one searches for their ends.
 */
export class WholeDocumentTokenizer extends Tokenizer {
  readonly #parser: TokenizerCallbacks;
  readonly #recognizeSelfClosing: boolean;
  readonly #entities: EntityDecoder;
  #html = '';
  /** This is the next ampersand, which is remembered so that no part of the document is searched twice. */
  #ampersand = -1;
  /** The decoder gives a reference's one or two code points here. */
  #codePoints: number[] = [];

  constructor(options: { recognizeSelfClosing?: boolean }, parser: TokenizerCallbacks) {
    super(options, parser);
    this.#parser = parser;
    this.#recognizeSelfClosing = options.recognizeSelfClosing ?? false;
    this.#entities = new EntityDecoder(htmlDecodeTree, (codePoint) => this.#codePoints.push(codePoint));
  }

  override write(html: string): void {
    this.#html = html;
    let textStart = 0;
    let at = 0;
    while (this.running) {
      at = this.#find('<', at);
      const next = at + 1 < html.length ? html.charCodeAt(at + 1) : 0;
      const isMarkup = isLetter(next) || next === BANG || next === QUESTION || (next === SLASH && at + 2 < html.length);
      if (!isMarkup && at++ < html.length) continue;
      const textEnd = Math.min(at, html.length);
      if (textStart < textEnd) this.#emit(textStart, textEnd, DecodingMode.Legacy);
      if (!isMarkup || !this.running) return;
      textStart = at = isLetter(next)
        ? this.#startTag(at + 1)
        : next === SLASH
          ? this.#endTag(at + 2)
          : this.#comment(at + 1);
    }
  }

  override end(): void {
    if (this.running) this.#parser.onend();
  }

  // Each of the following reads one construct, and returns the place after it.

  #startTag(start: number): number {
    const html = this.#html;
    const parser = this.#parser;
    TEXT_ELEMENT.lastIndex = start;
    const holdsText = TEXT_ELEMENT.test(html) && !parser.isInForeignContext?.();
    const nameEnd = this.#nameEnd(start);
    if (nameEnd === html.length) return nameEnd;
    parser.onopentagname(start, nameEnd);
    let isSelfClosing = false;
    let at = nameEnd;
    while (at < html.length) {
      const code = html.charCodeAt(at);
      if (code === GT) {
        if (isSelfClosing) parser.onselfclosingtag(at);
        else parser.onopentagend(at);
        if (!holdsText || !this.running || (isSelfClosing && this.#recognizeSelfClosing)) return at + 1;
        return this.#elementText(html.slice(start, nameEnd).toLowerCase(), at + 1);
      }
      if (isSpace(code)) at++;
      else {
        isSelfClosing = code === SLASH;
        at = isSelfClosing ? at + 1 : this.#attribute(at);
      }
    }
    return html.length;
  }

  #attribute(start: number): number {
    const html = this.#html;
    let at = start + 1;
    while (at < html.length && html.charCodeAt(at) !== EQUALS && !endsName(html.charCodeAt(at))) at++;
    this.#parser.onattribname(start, at);
    at = this.#spaceEnd(at);
    if (at === html.length || html.charCodeAt(at) !== EQUALS) {
      this.#parser.onattribend(QuoteType.NoValue, at);
      return at;
    }
    at = this.#spaceEnd(at + 1);
    if (at === html.length) return at;
    const quote = html.charCodeAt(at);
    if (quote === QUOTE || quote === APOSTROPHE) {
      const end = this.#find(quote === QUOTE ? '"' : "'", at + 1);
      this.#emit(at + 1, end, DecodingMode.Attribute);
      this.#parser.onattribend(quote === QUOTE ? QuoteType.Double : QuoteType.Single, end + 1);
      return end + 1;
    }
    let end = at;
    while (end < html.length && html.charCodeAt(end) !== GT && !isSpace(html.charCodeAt(end))) end++;
    this.#emit(at, end, DecodingMode.Attribute);
    this.#parser.onattribend(QuoteType.Unquoted, end);
    return end;
  }

  #elementText(name: string, start: number): number {
    const endTag = END_TAGS.get(name);
    const end = (endTag && this.#search(endTag, start)?.index) ?? this.#html.length;
    if (ESCAPABLE_TEXT.includes(name)) this.#emit(start, end, DecodingMode.Legacy);
    else if (start < end) this.#parser.ontext(start, end);
    return end;
  }

  #endTag(start: number): number {
    if (!isLetter(this.#html.charCodeAt(start))) return this.#skip(start, this.#find('>', start));
    const end = this.#nameEnd(start);
    if (end < this.#html.length) this.#parser.onclosetag(start, end);
    return this.#find('>', end) + 1;
  }

  /** Reads a comment, a CDATA section, a doctype or a processing instruction. */
  #comment(start: number): number {
    const html = this.#html;
    if (html.startsWith('![CDATA[', start)) {
      const end = this.#find(']]>', start + 8);
      if (end < html.length) this.#parser.oncdata(start + 8, end + 2, 2);
      return end + 3;
    }
    if (!html.startsWith('!--', start) || html.startsWith('>', start + 3) || html.startsWith('->', start + 3))
      return this.#skip(start, this.#find('>', start));
    const end = this.#search(COMMENT_END, start + 3);
    return end === null ? html.length : this.#skip(start, end.index + end[0].length - 1);
  }

  #skip(start: number, end: number): number {
    this.#parser.oncomment(start, end, 0);
    return end + 1;
  }

  /** Passes on text or an attribute's value, with its character references decoded. */
  #emit(start: number, end: number, mode: DecodingMode): void {
    const parser = this.#parser;
    const isValue = mode === DecodingMode.Attribute;
    let from = start;
    if (this.#ampersand < start) this.#ampersand = this.#find('&', start);
    for (; this.#ampersand < end; this.#ampersand = this.#find('&', this.#ampersand + 1)) {
      const at = this.#ampersand;
      this.#codePoints = [];
      this.#entities.startEntity(mode);
      const written = this.#entities.write(this.#html, at + 1);
      const length = written < 0 ? this.#entities.end() : written;
      if (length === 0) continue;
      if (isValue) parser.onattribdata(from, at);
      else if (from < at) parser.ontext(from, at);
      from = at + length;
      for (const codePoint of this.#codePoints) {
        if (isValue) parser.onattribentity(codePoint);
        else parser.ontextentity(codePoint, from);
      }
    }
    if (from >= end) return;
    if (isValue) parser.onattribdata(from, end);
    else parser.ontext(from, end);
  }

  /** Returns the place of the text, or the document's length if it is not there. */
  #find(text: string, from: number): number {
    const at = this.#html.indexOf(text, from);
    return at < 0 ? this.#html.length : at;
  }

  #search(pattern: RegExp, from: number): RegExpExecArray | null {
    pattern.lastIndex = from;
    return pattern.exec(this.#html);
  }

  #nameEnd(start: number): number {
    const html = this.#html;
    let at = start;
    while (at < html.length && !endsName(html.charCodeAt(at))) at++;
    return at;
  }

  #spaceEnd(start: number): number {
    const html = this.#html;
    let at = start;
    while (at < html.length && isSpace(html.charCodeAt(at))) at++;
    return at;
  }
}
