import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_ROBOTS_BYTES, parseRobots, robotsVerdict } from '../../../crawl/read/robots.js';
import { normaliseUrl } from '../../../crawl/url/url.js';
import { loopbackFetcher, serve } from '../fetch/loopback.js';

const DATA = process.env.ROOKERY_TEST_DATA;
const parse = (text: string) => parseRobots(Buffer.from(text), 'rookery');
const allows = (text: string, path: string) =>
  robotsVerdict(parse(text), normaliseUrl(path, 'http://site.test')!).allowed;
const RULES = 'User-agent: *\nDisallow: /private\nAllow: /private/open\n';

test.each([
  ['a BOM', Buffer.from(`\ufeff${RULES}`)],
  ['Latin-1 in a comment', Buffer.from(`# caf\xe9\n${RULES}`, 'latin1')],
  ['CR line ends', Buffer.from(RULES.replaceAll('\n', '\r'))],
  ['UTF-16', Buffer.from(`\ufeff${RULES}`, 'utf16le')],
  ['loose spelling', Buffer.from(' useragent * \n\n\tDISALLOW\u00a0: /private # no\nallow:/private/open')],
  ['a rule across the size limit', Buffer.from(`${RULES.padEnd(MAX_ROBOTS_BYTES - 12, '#')}\nDisallow: /x/y\n`)],
])('rules hold with %s', async (_, body) => {
  const { origin } = await serve((_, response) => response.end(body));
  const request = { url: `${origin}/robots.txt`, anyType: true, truncate: true, maxBytes: MAX_ROBOTS_BYTES };
  const outcome = await loopbackFetcher().fetch({ ...request, trust: 'own' });
  if (outcome.kind !== 'response') throw new Error(outcome.reason);
  const robots = JSON.parse(JSON.stringify(parseRobots(outcome.body, 'rookery')));
  expect(['/private/x', '/private/open', '/'].map((path) => robotsVerdict(robots, origin + path))).toEqual([
    { allowed: false, rule: 'Disallow: /private' },
    { allowed: true, rule: 'Allow: /private/open' },
    { allowed: true },
  ]);
});

test('our own groups are joined, and replace the general one', () => {
  const text = `User-agent: *\nDisallow: /\nCrawl-delay: 1\nUser-agent: Rookery/1\nUser-agent: b\nDisallow: /a
    User-agent: rookery-x\nDisallow: /c\nUser-agent: rookery\nCrawl-delay: 900\nDisallow: /b\nSitemap: HTTP://site.test/s`;
  expect(['/a', '/b', '/c'].map((path) => allows(text, path))).toEqual([false, false, true]);
  expect(parse(text)).toMatchObject({ delayMs: 900_000, sitemaps: ['http://site.test/s'] });
});

test.each([
  ['0.5', 500],
  ['2,5', 2500],
  ['-1', undefined],
  ['soon', undefined],
  ['1e999', undefined],
])('Crawl-delay: %s', (value, ms) => expect(parse(`User-agent: *\nCrawl-delay: ${value}`).delayMs).toBe(ms));

test.each(['/Čačak', '/%7euser', '/a b', "/p?q='{x}'", '/a"b', '/50%'])('a rule for %s meets its URL', (path) =>
  expect(allows(`User-agent: *\nDisallow: ${path}`, path)).toBe(false),
);

test('wildcards match as a regular expression would', () => {
  const word = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  fc.assert(
    fc.property(word('a', 'b', '*'), fc.constantFrom('', '$'), word('a', 'b'), (pattern, end, path) => {
      const matches = new RegExp(`^${pattern.replaceAll('*', '.*')}${end}`).test(path);
      expect(allows(`User-agent: *\nDisallow: /${pattern}${end}`, `/${path}`)).toBe(!matches);
    }),
    { numRuns: 2000 },
  );
  expect(allows(`User-agent: *\nDisallow: /${'*a'.repeat(500)}*b`, `/${'a'.repeat(2000)}`)).toBe(true);
});

// The one miss is deliberate. That case expects a `Disallow` after a byte order mark to be ignored. Joining two files
// leaves such a mark, so the rule is obeyed.
test.skipIf(DATA === undefined)('the public cases hold, but for a byte order mark in the middle of a file', () => {
  const lines = readFileSync(`${DATA}/data/robots-cases.jsonl`, 'utf8').trim().split('\n');
  const rows = lines.map((line) => JSON.parse(line)).filter((row) => row.standard && !row.disputed);
  const misses = rows.filter(({ robots, base64, agent, url, allowed }) => {
    return robotsVerdict(parseRobots(Buffer.from(robots, base64 ? 'base64' : 'utf8'), agent), url).allowed !== allowed;
  });
  expect(rows).toHaveLength(471);
  expect(misses).toMatchObject([{ robots: expect.stringContaining('\n\ufeff'), allowed: true }]);
});
