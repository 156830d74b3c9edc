import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { domainOf, hasCredentials, hostOf, normaliseUrl } from '../../crawl/url/url.js';

const H = 'http://site.test';

describe('normaliseUrl', () => {
  test.each([
    ['/p;jsessionid=AB12.n_2?x=1', '/p?x=1'],
    ['/p;JSESSIONID=CD34.n_1;v=2?x=1', '/p;v=2?x=1'],
    ['/p?x=1&utm_source=y#z', '/p?x=1'],
    ['/p?fbclid=1&x=1&PHPSESSID=9&gclid', '/p?x=1'],
    ['/p?sid=0123456789abcdef0123456789abcdef', '/p'],
    ['/(S(lit3py55t21z5v55vlm25s55))/order.aspx', '/order.aspx'],
    ['/a/..;jsessionid=1/b', '/b'],
    ['/a/./b/../%7euser/%c4%8d', '/a/~user/%C4%8D'],
    ['/wiki/Čačak', '/wiki/%C4%8Ca%C4%8Dak'],
    [' /a b\n?', '/a%20b'],
    ['HTTP://SITE.test.:80', '/'],
  ])('%j becomes %s', (text, path) => expect(normaliseUrl(text, H)).toBe(H + path));

  test.each(['/docs/', '/A//b', '/p?b=2&a=1&a', '/p?q=a+b%20c%26', '/a%2Fb', '/p?sid=12', '/%%34%31', '/p?a=&&b'])(
    '%s stays',
    (path) => expect(normaliseUrl(H + path)).toBe(H + path),
  );

  test.each(['http://[x', 'javascript:go()', 'mailto:a@b.test', 'data:,x', 'ftp://a.test/', `/${'a'.repeat(2048)}`])(
    'refuses %#',
    (text) => expect(normaliseUrl(text, H)).toBeUndefined(),
  );

  test('counts neither a fragment nor a dropped parameter against the length limit', () => {
    expect(normaliseUrl(`/a #${'x'.repeat(9000)}`, H)).toBe(`${H}/a%20`);
    expect(normaliseUrl(`/a?gclid=${'x'.repeat(3000)}`, H)).toBe(`${H}/a`);
  });

  const urls = (pieces: string[]) => fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((p) => p.join(''));
  const PLAIN = ['/', '?', '&', '=', '%', '%41', '%2f', '%25', '%3F', '4', 'a', 'č', ' ', '+', ';', "'", '|'];
  const ANY = [...PLAIN, '.', '..', '%2e', '#', '\\', '@', ':', ';jsessionid=1', 'utm_a=1', 'utm%5Fa', '%6A', '['];

  test('is idempotent, and agrees with URL on the host and the credentials', () => {
    fc.assert(
      fc.property(fc.constantFrom(H, `${H}/`, 'https://', 'http://[::1]:81/'), urls(ANY), (start, rest) => {
        const url = normaliseUrl(start + rest);
        fc.pre(url !== undefined);
        const parsed = new URL(url);
        expect([normaliseUrl(url), parsed.href, hostOf(url)]).toEqual([url, url, parsed.host]);
        expect(hasCredentials(url)).toBe(parsed.username + parsed.password !== '');
      }),
      { numRuns: 5000 },
    );
  });

  test('asks the server for the same resource', () => {
    const asked = (url: URL) => [url.pathname.split('/').map(unescape), [...url.searchParams]];
    fc.assert(
      fc.property(urls(PLAIN), (rest) => {
        expect(asked(new URL(normaliseUrl(`${H}/${rest}`)!))).toEqual(asked(new URL(`${H}/${rest}`)));
      }),
      { numRuns: 3000 },
    );
  });
});

test.each([
  ['www.example.co.uk', 'example.co.uk'],
  ['docs.a.github.io', 'a.github.io'],
  ['127.0.1.2', '127.0.1.2'],
  ['[::1]', '[::1]'],
  ['localhost', 'localhost'],
])('the domain of %s is %s', (hostname, domain) => expect(domainOf(hostname)).toBe(domain));

test('a URL that is taken as it is would come out of the parser the same', () => {
  const joined = (pieces: string[]) => fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((p) => p.join(''));
  const host = joined(['a', 'a.', 'org', '.', '-', 'xn--', '1', '0x', 'B', ':80']);
  const path = joined(['/', '/', '.', '..', 'a', 'Z_~-', '\n', '\\']);
  const property = fc.property(host, path, (name, rest) => {
    const url = `https://${name}/${rest}`;
    // The parser drops a leading space, and no URL that has one is taken as it is.
    expect(normaliseUrl(url)).toBe(normaliseUrl(` ${url}`));
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
