import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Clause, Query, WeightedQuery } from '../../../index/model/query.js';
import {
  checkQuery,
  chooseSplit,
  describeQuery,
  parseQuery,
  QUERY_LIMITS,
  QueryLimitError,
  splitCandidates,
  splittable,
} from '../../../index/query/mod.js';
import { multiplier } from '../../../index/model/scoring.js';
import { compile, finds, holds, jsonLines, page, termIn } from '../analysis/pages.js';

function weighted({ words, clause, order }: Query): WeightedQuery {
  const bound = words.map(({ terms, weight }) => ({ terms, multiplier: multiplier(weight, 0, 1e12) }));
  return { words: bound, clause, order, averages: [8, 8, 8, 40, 0, 0] };
}

function refusal(act: () => unknown) {
  try {
    act();
    return undefined;
  } catch (error) {
    if (error instanceof QueryLimitError) return error.code;
    throw error;
  }
}

test('under any, a pasted passage relaxes its phrases, but not its fields or exclusions', () => {
  const matches = (words: number, rest: string) =>
    holds(compile(`${'owl '.repeat(words)}${rest}`, { match: 'any' }), page('owl on the roof'));
  expect([matches(32, '"barn door"'), matches(33, '"barn door"')]).toEqual([false, true]);
  expect([matches(33, 'intitle:"barn door"'), matches(33, '-"the roof"')]).toEqual([false, false]);
});

describe('syntax', () => {
  test.each([
    ['x y OR z', 'x AND (y OR z)'],
    ['(x y) OR z', '(x AND y) OR z'],
    ['x -(y OR z)', 'x AND NOT (y OR z)'],
    ['x -"barn owl" -read-only', 'x AND NOT "barn owl" AND NOT "read only"'],
    ['“barn owl”', '"barn owl"'],
    ['x -max_files', 'x AND NOT max_files'],
    ['the owl', 'the^0.1 AND owl'],
    ['the who', 'the AND who'],
    ['owl Owl OWL', 'owl'],
    ['host name', '(host OR hostname^0.5) AND (name OR hostname^0.5)'],
    ['intitle:owl inurl:a/b.html', 'intitle:owl AND inurl:"a b"'],
    ['x site:Example.org:81/a/', 'x AND site:example.org AND port:81 AND path:/a'],
    ['x lang:pt-BR filetype:.PDF', 'x AND lang:pt AND filetype:pdf'],
    ['x after:2020 before:2024-03 sort:date', 'x AND date:2021-01-01.. AND date:..2024-02-29, newest first'],
    ['site:example.org -owl', 'site:example.org AND NOT owl'],
    ['x -y -"z" -c++', 'x AND -y AND NOT z AND NOT c++'],
    ['-Wall -Werror', '-wall AND -werror'],
    ['--flag -1 -> x', '--flag AND 1 AND x'],
    ['std::vector', 'std AND vector'],
    ['"x y', 'x AND y'],
    ['f(x)) ((y', 'f AND x^0.1 AND y'],
    ['OR x OR', 'or^0.1 AND x'],
    ['before:2023-02-30', 'before^0.1 AND 2023 AND 02 AND 30'],
    ['site: x', 'site AND x'],
    ['*owl* x*', 'owl AND x'],
    ['', '[no page]'],
    ['?! "" ()', '[no page]'],
  ])('%s', (text, meaning) => {
    expect(describeQuery(compile(text))).toBe(meaning);
  });

  test.each([
    ['x y z', 'x OR y OR z'],
    ['x y -owl site:a.org', '(x OR y) AND NOT owl AND site:a.org'],
    ['x "y z"', '(x OR y) AND "y z"'],
    ['x (site:a.org OR site:b.org)', 'x AND (site:a.org OR site:b.org)'],
    ['x -(y z)', 'x AND NOT (y AND z)'],
  ])('any relaxes bare words alone: %s', (text, meaning) => {
    expect(describeQuery(compile(text, { match: 'any' }))).toBe(meaning);
  });

  test('a repeated word is one word, and weighs more only in prose', () => {
    expect(compile('owl x owl').words.map(({ weight }) => weight)).toEqual([1, 1]);
    const { words } = compile('owl hunting habits compared with those seen among other owl species');
    expect(words.filter(({ text }) => text === 'owl').map(({ weight }) => weight)).toEqual([2]);
  });
});

describe('filters', () => {
  const owl = page('on the roof', {
    url: 'https://docs.example.org:8443/a/%C4%8Ca/owls.html',
    title: 'Birds',
    date: Date.UTC(2024, 2, 15, 23),
  });
  test.each([
    ['site:example.org', 'site:ample.org'],
    ['site:org', 'site:example.com'],
    ['site:https://docs.example.org:8443', 'site:docs.example.org:8444'],
    ['site:example.org/a/ "on the roof"', 'site:example.org/a/ "on roof"'],
    ['site:example.org/a/Ča', 'site:example.org/a/Č'],
    ['roof -site:example.com', 'roof -site:example.org'],
    ['intitle:bird', 'intitle:roof'],
    ['inurl:owls.html', 'inurl:birds'],
    ['lang:en', 'lang:de'],
    ['filetype:htm', 'filetype:pdf'],
    ['after:2024-03-14', 'after:2024-03-15'],
    ['before:2024-03-16', 'before:2024-03-15'],
  ])('%s matches and %s does not', (yes, no) => {
    for (const match of ['all', 'any'] as const)
      expect([yes, no].map((text) => finds(text, owl, { match }))).toEqual([true, false]);
  });

  test('an address has no parent domains', () => {
    const local = page('x', { url: 'http://127.0.1.2:8470/' });
    expect(['site:127.0.1.2', 'site:127.0.1.2:8470', 'site:1.2'].map((text) => finds(text, local))).toEqual([
      true,
      true,
      false,
    ]);
  });
});

describe('what the node looks up', () => {
  test('prefixes stand for their expansions, and forms of one word score once', () => {
    expect(parseQuery('Conf* intitle:conf* -ab*').prefixes).toEqual(['conf', 'ab']);
    const query = compile('conf*', { expansions: new Map([['conf', ['configure', 'configured', 'conflict']]]) });
    expect(query.words.filter((word) => termIn(page('configured'), word) >= 0)).toHaveLength(1);
    expect(['conflict', 'configuring', 'confer'].map((text) => holds(query, page(text)))).toEqual([true, true, false]);
    expect(describeQuery(compile('conf*'))).toBe('[no page]');
  });

  test('links become sets of pages', () => {
    const text = 'link:example.org/a#top OR related:http://b.org';
    expect(parseQuery(text).links).toEqual([
      { kind: 'link', url: 'https://example.org/a' },
      { kind: 'related', url: 'http://b.org/' },
    ]);
    expect(compile(text, { linked: [[9, 3, 9], [4]] }).clause).toEqual({
      kind: 'or',
      clauses: [
        { kind: 'among', ids: [3, 9] },
        { kind: 'among', ids: [4] },
      ],
    });
  });

  test('a query is within sites only if every match is', () => {
    const texts = ['x site:a.org', 'site:a.org OR site:b.org', 'x OR site:a.org', 'x -site:a.org', ''];
    expect(texts.map((text) => parseQuery(text).sites)).toEqual([true, true, false, false, false]);
  });

  test('a pasted URL names its page and is text too', () => {
    const url = 'https://example.org/wiki/Owl_(bird)?a=1';
    expect(parseQuery(` ${url}#top `).url).toBe(url);
    expect(finds(url, page(`see ${url} for more`))).toBe(true);
    expect(parseQuery(`see ${url}`).url).toBeUndefined();
  });

  test.each([
    ['https://www.sqlite.org/', ['sqlite', 'SQLite.org', 'www.sqlite.org'], ['org', 'sqlite docs', '"sqlite"']],
    ['https://docs.python.org/index.html', ['python', 'docs.python.org'], ['docs']],
    ['https://rust-lang.co.uk/', ['rust lang', 'rust-lang'], ['co']],
    ['https://xn--bcher-kva.de/', ['Bücher'], []],
    ['https://sqlite.org/about', [], ['sqlite']],
  ])('the names of %s', (url, names, others) => {
    const isName = (text: string) => {
      const { hostName } = parseQuery(text);
      return hostName !== undefined && termIn(page('x', { url }), hostName) >= 0;
    };
    expect([...names, ...others].filter(isName)).toEqual(names);
  });

  test('hostname and host name each find both', () => {
    const pages = [page('host name'), page('hostname')];
    const [word] = splittable(parseQuery('Hostname'));
    const split = chooseSplit(splitCandidates(word), (half) => pages.filter((p) => termIn(p, half) >= 0).length);
    const splits = new Map(split ? [[word, split]] : []);
    for (const text of ['Hostname', 'host name'])
      expect(pages.map((p) => finds(text, p, { splits }))).toEqual([true, true]);
  });
});

describe('limits', () => {
  const numbered = (count: number, make: (i: number) => string) =>
    Array.from({ length: count }, (_, i) => make(i)).join(' ');

  test('allow a pasted paragraph', () => {
    const chinese = numbered(4096, (i) => String.fromCharCode(0x4e00 + i)).replaceAll(' ', '');
    for (const text of [numbered(400, (i) => `some_name${i}`), chinese, `"${chinese}"`]) {
      expect(refusal(() => checkQuery(weighted(compile(text))))).toBeUndefined();
    }
  });

  test('allow the deepest nesting, for peers too', () => {
    const text = `${'x "y z" OR -('.repeat(QUERY_LIMITS.nesting)}a_b c${')'.repeat(QUERY_LIMITS.nesting)}`;
    expect(refusal(() => checkQuery(weighted(compile(text, { match: 'any' }))))).toBeUndefined();
  });

  test.each([
    ['QUERY_TOO_LONG', 'x'.repeat(8193)],
    ['QUERY_TOO_MANY_WORDS', 'x '.repeat(1025)],
    ['QUERY_TOO_DEEP', `${'('.repeat(4000)}x${')'.repeat(4000)}`],
    ['QUERY_TOO_DEEP', `site:a.org${'/x'.repeat(17)}`],
    ['QUERY_TOO_MANY_PREFIXES', numbered(9, (i) => `ab${i}*`)],
    ['QUERY_TOO_MANY_LINKS', numbered(5, (i) => `link:a.org/${i}`)],
  ])('%s', (code, text) => {
    expect(refusal(() => parseQuery(text))).toBe(code);
  });

  const word: Clause = { kind: 'word', word: 0 };
  const term = { text: 'x', stemmers: 3 };
  test.each<[string, Partial<WeightedQuery>]>([
    ['QUERY_MALFORMED', { clause: { kind: 'word', word: 1 } }],
    ['QUERY_MALFORMED', { clause: { kind: 'phrase', words: [], offsets: [] } }],
    ['QUERY_MALFORMED', { clause: { kind: 'phrase', words: [0, 0, 0], offsets: [0, 2, 1] } }],
    ['QUERY_MALFORMED', { clause: { kind: 'among', ids: [0.5] } }],
    ['QUERY_MALFORMED', { clause: { kind: 'dated', from: NaN, to: 1 } }],
    ['QUERY_MALFORMED', { averages: [1, 1, 1, 1, 1, 999] }],
    ['QUERY_MALFORMED', { words: [{ terms: [term], multiplier: -1 }] }],
    ['QUERY_MALFORMED', { words: [{ terms: [term, term], multiplier: 1 }] }],
    [
      'QUERY_TOO_DEEP',
      { clause: Array.from({ length: 50_000 }).reduce<Clause>((clause) => ({ kind: 'not', clause }), word) },
    ],
    ['QUERY_TOO_MANY_WORDS', { clause: { kind: 'or', clauses: Array(20_000).fill(word) } }],
  ])('a peer is refused with %s (%#)', (code, fault) => {
    expect(refusal(() => checkQuery({ ...weighted(compile('x')), ...fault }))).toBe(code);
  });
});

describe('any text', () => {
  const syntax = [
    '(',
    ')',
    '"',
    '-',
    ' -',
    ' OR ',
    '*',
    ' +',
    'Error: ',
    ':',
    '/',
    '.',
    ' ',
    ' ',
    ' ',
    '%',
    '\0',
    '\ud800',
    '北京',
    'é',
  ];
  const operators = [
    'site:',
    'intitle:',
    'inurl:',
    'lang:',
    'filetype:',
    'before:',
    'after:',
    'sort:',
    'link:',
    'http://',
  ];
  const vocabulary = ['owl', 'barn', 'the', 'barn_owl', 'date', '2024', 'example.org'];
  const unit = fc.constantFrom(...syntax, ...operators, ...vocabulary.flatMap((word) => [word, ` ${word} `]));
  const anyQuery = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit, maxLength: 25, size: 'max' }));

  test('compiles to what peers accept, with the same words under both matches, and any finds what all does', () => {
    const pages = ['owl', 'the barn owl', 'barn_owl 北京', 'date the 2024'].map((text) =>
      page(text, { title: text.slice(0, 4) }),
    );
    const expansions = new Map([['owl', ['owl', 'owlet']]]);
    fc.assert(
      fc.property(anyQuery, (text) => {
        const [all, any] = (['all', 'any'] as const).map((match) => compile(text, { match, expansions }));
        for (const query of [all, any]) checkQuery(weighted(query));
        expect(any.words).toEqual(all.words);
        expect(describeQuery(all)).not.toMatch(/undefined|\p{Cc}/u);
        expect(pages.filter((p) => holds(all, p) && !holds(any, p))).toEqual([]);
      }),
      { numRuns: 5000 },
    );
  });
});

const data = process.env.ROOKERY_TEST_DATA;
test.skipIf(!data)('known-item queries compile to words alone', () => {
  const isWords = (clause: Clause): boolean =>
    clause.kind === 'word' || ('clauses' in clause && clause.clauses.length > 0 && clause.clauses.every(isWords));
  const queries = jsonLines<{ query: string }>(`${data}/offline-web/known-items.jsonl`).map(({ query }) => query);
  expect(queries.filter((text) => !isWords(compile(text).clause))).toEqual([]);
});
