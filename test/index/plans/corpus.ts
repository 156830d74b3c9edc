import fc from 'fast-check';
import { compileQuery, pageId, parseQuery, type Query } from '../../../index/mod.js';
import { seededRandom } from '../../sim/random.js';
import type { ReferenceDocument } from '../../support/reference.js';

/** Commonest first. Several stem differently from one language to the next. */
const WORDS = (
  'the host name files open running walnut houses hostname cedar max_open_files national kinder ' +
  'birch houseboat plum max 北京大学 fig'
).split(' ');
const HOSTS = ['a.example', 'b.example', 'docs.b.example', 'c.example'];
const LANGUAGES = ['en', 'en', 'en', 'en', 'de', 'fr', ''];
const DAY = 86_400_000;

export function documentOf(url: string, text: string, rest: Partial<ReferenceDocument> = {}): ReferenceDocument {
  return { url, title: '', description: '', headings: [], text, language: 'en', type: 'html', images: [], ...rest };
}

/** Short pages from few words, so that scores tie. The shorter `longest` is, the more of them do. */
export function corpus(seed: number, size: number, longest: number): ReferenceDocument[] {
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = <Item>(items: Item[]) => items[below(items.length)];
  const word = () => WORDS[Math.floor(random() ** 2.5 * WORDS.length)];
  const words = (most: number) => Array.from({ length: below(most + 1) }, word).join(' ');
  return Array.from({ length: size }, (_, i) =>
    documentOf(`https://${pick(HOSTS)}/${pick(['x', 'y', word()].map(encodeURIComponent))}/${i}`, words(longest), {
      title: random() < 0.3 ? words(3) : '',
      headings: random() < 0.1 ? [words(2)] : [],
      language: pick(LANGUAGES),
      type: pick(['html', 'html', 'pdf']),
      date: random() < 0.7 ? Date.UTC(2020, 0, 1) + below(6) * DAY : undefined,
      anchors: random() < 0.1 ? [{ text: words(2), count: 1 + below(3) }] : [],
    }),
  );
}

const word = fc.constantFrom(...WORDS, 'absent');
const phrase = fc.array(word, { minLength: 2, maxLength: 3 }).map((words) => `"${words.join(' ')}"`);
const filter = fc.constantFrom(
  'site:b.example',
  'site:a.example/x/',
  'lang:de',
  'filetype:pdf',
  'before:2020-01-04',
  'after:2020-01-02',
  'link:https://a.example/',
  'ho*',
);

/** Query text of the whole language. */
export const queryText: fc.Arbitrary<string> = fc.letrec<{ unit: string; sequence: string; query: string }>((tie) => ({
  unit: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: word, weight: 14 },
    { arbitrary: phrase, weight: 2 },
    { arbitrary: filter, weight: 2 },
    fc.tuple(fc.constantFrom('intitle:', 'inurl:'), word).map((parts) => parts.join('')),
    { arbitrary: fc.oneof(word, word, phrase, filter).map((text) => `-${text}`), weight: 2 },
    fc.tuple(fc.constantFrom('', '', '-'), tie('sequence')).map(([sign, text]) => `${sign}(${text})`),
    { arbitrary: fc.tuple(tie('unit'), tie('unit')).map((units) => units.join(' OR ')), weight: 2 },
  ),
  sequence: fc.array(tie('unit'), { minLength: 1, maxLength: 3 }).map((units) => units.join(' ')),
  query: fc.oneof(
    { arbitrary: tie('sequence'), weight: 12 },
    tie('sequence').map((text) => `${text} sort:date`),
  ),
})).query;

/** `link:` stands for every third of `documents`. */
export function queryOf(text: string, match: 'all' | 'any' = 'all', documents: ReferenceDocument[] = []): Query {
  const parsed = parseQuery(text);
  const linked = documents.filter((_, i) => i % 3 === 0).map(({ url }) => pageId(url));
  return compileQuery(parsed, {
    match,
    expansions: new Map([['ho', WORDS.filter((known) => known.startsWith('ho'))]]),
    linked: parsed.links.map(() => linked),
  });
}
