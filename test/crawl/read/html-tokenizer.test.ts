import fc from 'fast-check';
import { Parser, type ParserOptions } from 'htmlparser2';
import { expect, test } from 'vitest';
import { WholeDocumentTokenizer } from '../../../crawl/read/html-tokenizer.js';

/** Writes the parser's events as one text, in which it makes no difference how text is split into pieces. */
function eventsOf(html: string, options: ParserOptions): string {
  let events = '';
  new Parser(
    {
      onopentag: (name, attributes) => (events += `«${name} ${JSON.stringify(attributes)}»`),
      onclosetag: (name) => (events += `«/${name}»`),
      ontext: (text) => (events += text),
    },
    options,
  ).end(html);
  return events;
}

const NAMES = ['a', 'P', 'br', 'svg', 'script', 'STYLE', 'title', 'textarea', 'iframe', 'scripts', 'plaintext'];
const PIECES = [
  ...NAMES.flatMap((name) => [`<${name}`, `<${name}>`, `</${name}`, `</${name}>`]),
  ...`<|>|/|/>|</|=|"|'| |\n|x|é| b=| c="|<!--|-->|--!>|-|<!|<?|<!doctype|<![CDATA[|]]>`.split('|'),
  ...'& &amp; &amp &notit; &#x1F989; &#65 &NotEqualTilde;'.split(' '),
];

test.each([false, true])("any markup gives the events of the library's own tokenizer (XHTML: %s)", (xhtml) => {
  const options = { recognizeSelfClosing: xhtml, recognizeCDATA: xhtml };
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...PIECES), { maxLength: 25, size: 'max' }), (pieces) => {
      // The library takes the end of a cut-off tag for text, so no document ends inside one.
      const html = `${pieces.join('')} >"'>"'>.`;
      // In a title, the library misses a reference that follows the start of an end tag.
      fc.pre(!/<(?:\/[a-z]*)?&/.test(html));
      expect(eventsOf(html, { ...options, Tokenizer: WholeDocumentTokenizer })).toBe(eventsOf(html, options));
    }),
    { numRuns: 20_000 },
  );
});

test.each(['a<', 'a</', 'a<b', 'a<b c', 'a<b c=', 'a<b c="d', 'a<!--', 'a&amp', 'a<title>b&lt'])(
  '%j ends as it does there',
  (html) => {
    expect(eventsOf(html, { Tokenizer: WholeDocumentTokenizer })).toBe(eventsOf(html, {}));
  },
);
