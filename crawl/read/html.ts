import { Parser } from 'htmlparser2';
import type { Draft } from './draft.js';
import { HtmlExtractor } from './html-extractor.js';

/** The parser's work for each tag grows with the number of open elements, so that number is bounded. */
export const MAX_OPEN_ELEMENTS = 512;
const MAX_PASSES = 16;

/**
 * Old pages leave thousands of `<font>` tags open, and browsers show them all the same. So at the bound every open
 * element is closed and reading goes on, which `flattened` tells. Only a page that keeps on nesting is cut.
 */
export function readHtml(html: string, xhtml: boolean): { draft: Draft; flattened: boolean } {
  const extractor = new HtmlExtractor();
  let rest = html;
  let passes = 0;
  for (; rest !== '' && passes < MAX_PASSES; passes++) {
    rest = parseUntilTooDeep(rest, xhtml, extractor);
    extractor.closeAll();
  }
  const draft = extractor.finish();
  if (rest !== '') draft.cut = `reading stopped at markup nested more than ${MAX_OPEN_ELEMENTS * MAX_PASSES} deep`;
  return { draft, flattened: passes > 1 };
}

/** Returns what is left to read. */
function parseUntilTooDeep(html: string, xhtml: boolean, extractor: HtmlExtractor): string {
  let rest = '';
  const parser: Parser = new Parser(
    {
      onopentag(name, attributes) {
        if (extractor.depth === MAX_OPEN_ELEMENTS) {
          // The next pass starts with this tag, so that a script is still read as one.
          rest = html.slice(parser.startIndex);
          parser.pause();
        } else extractor.open(name, attributes);
      },
      onclosetag: (name) => extractor.close(name),
      ontext: (text) => extractor.text(text),
    },
    { recognizeSelfClosing: xhtml, recognizeCDATA: xhtml },
  );
  parser.end(html);
  return rest;
}
