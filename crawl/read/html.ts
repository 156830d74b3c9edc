import { Parser } from 'htmlparser2';
import type { Extraction } from './extraction.js';
import { type ContentOptions, mayHideArticle, revealsArticle } from './html-content.js';
import { HtmlExtractor } from './html-extractor.js';
import { FormReader } from './html-forms.js';
import { WholeDocumentTokenizer } from './html-tokenizer.js';
import { LinkContextReader } from './link-contexts.js';
import { mediaTypeOf } from './media-type.js';
import type { FetchedResource } from './resource.js';
import { select } from './selectors.js';

/** The parser's work for each tag grows with the number of open elements, so that number is bounded. */
const MAX_OPEN_ELEMENTS = 512;
const MAX_PASSES = 16;

type HtmlReading = ReturnType<HtmlExtractor['finish']> & { flattened: boolean };

/** Takes the parser's events. `depth` is the number of open elements. */
interface HtmlVisitor {
  readonly depth: number;
  open(name: string, attributes: Record<string, string>): void;
  close(isImplied: boolean): void;
  text(text: string): void;
}

/** Reads a page. Selectors choose its text, headings and images, but links and metadata come from all of it. */
export function readHtmlPage(html: string, { headers, selectors, extras }: FetchedResource): Extraction | string {
  const xhtml = mediaTypeOf(headers) === 'application/xhtml+xml';
  const { extraction, flattened } = readHtml(html, xhtml);
  if (extras?.linkContexts) {
    const reader = new LinkContextReader();
    parseUntilTooDeep(html, xhtml, reader);
    extraction.linkContexts = reader.finish();
  }
  if (extras?.forms && /<form/i.test(html)) {
    const reader = new FormReader();
    extraction.forms = reader.finish(parseUntilTooDeep(html, xhtml, reader) !== '');
  }
  if (selectors === undefined || selectors.keep.length + selectors.drop.length === 0) return extraction;
  if (flattened) return `selectors cannot be applied to markup nested more than ${MAX_OPEN_ELEMENTS} deep`;
  const selected = select(html, xhtml, selectors);
  const { blocks, rest, headings, images } = readHtml(selected ?? '', false, selectors.keep.length > 0).extraction;
  const cut = selected === undefined ? 'nothing on the page matches the selectors to keep' : extraction.cut;
  return { ...extraction, selected: { blocks, rest, headings, images, cut } };
}

/**
 * Reads markup, all of whose text is content if `isAllContent` is set. A page that shows next to nothing is read a
 * second time, in case its article lies in an element that a script reveals.
 */
export function readHtml(html: string, xhtml: boolean, isAllContent = false): HtmlReading {
  const shown = parse(html, xhtml, { isAllContent, reveal: false });
  if (isAllContent || !mayHideArticle(shown, shown.closedLength)) return shown;
  const revealed = parse(html, xhtml, { isAllContent, reveal: true });
  return revealsArticle(shown, revealed) ? revealed : shown;
}

/**
 * Old pages leave thousands of `<font>` tags open, and browsers show them all the same. So at the limit every open
 * element is closed, reading goes on, and `flattened` is set. Only a page that keeps on nesting is cut short.
 */
function parse(html: string, xhtml: boolean, options: ContentOptions): HtmlReading {
  const extractor = new HtmlExtractor(options);
  let rest = html;
  let passes = 0;
  for (; rest !== '' && passes < MAX_PASSES; passes++) {
    rest = parseUntilTooDeep(rest, xhtml, extractor);
    extractor.closeAll();
  }
  const found = extractor.finish();
  if (rest !== '')
    found.extraction.cut = `reading stopped at markup nested more than ${MAX_OPEN_ELEMENTS * MAX_PASSES} deep`;
  return { ...found, flattened: passes > 1 };
}

/** Parses until too many elements are open, and returns the markup that is left. */
function parseUntilTooDeep(html: string, xhtml: boolean, visitor: HtmlVisitor): string {
  let rest = '';
  const parser: Parser = new Parser(
    {
      onopentag(name, attributes) {
        if (visitor.depth === MAX_OPEN_ELEMENTS) {
          // The next pass starts with this tag, so that a script is still read as one.
          rest = html.slice(parser.startIndex);
          parser.pause();
        } else visitor.open(name, attributes);
      },
      onclosetag: (_, isImplied) => visitor.close(isImplied),
      ontext: (text) => visitor.text(text),
    },
    { recognizeSelfClosing: xhtml, recognizeCDATA: xhtml, Tokenizer: WholeDocumentTokenizer },
  );
  parser.end(html);
  return rest;
}
