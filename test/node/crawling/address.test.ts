import { expect, test } from 'vitest';
import { sum } from '../../../node/crawling/account.js';
import { parseAddress, parseSite, withoutTypedPasswords } from '../../../node/crawling/address.js';

test.each([
  ['example.org/docs', 'https://example.org/docs'],
  [' example.org ', 'https://example.org/'],
  ['example.org./a', 'https://example.org/a'],
  ['bücher.example?q=1', 'https://xn--bcher-kva.example/?q=1'],
  ['example.xn--p1ai/a', 'https://example.xn--p1ai/a'],
  ['example.org:8080/docs/', 'http://example.org:8080/docs/'],
  ['example.org:443/a', 'https://example.org/a'],
  ['example.org:80/a', 'http://example.org/a'],
  ['example.org/go?to=http://other.example/', 'https://example.org/go?to=http://other.example/'],
  ['example.org/@ann', 'https://example.org/@ann'],
  ['localhost/a', 'http://localhost/a'],
  ['wiki:3000', 'http://wiki:3000/'],
  ['127.0.0.1:8000/a', 'http://127.0.0.1:8000/a'],
  ['[::1]:8000/a', 'http://[::1]:8000/a'],
  ['ann:plum@localhost:8000/a', 'http://localhost:8000/a'],
  ['ann:plum@wiki.example:8000/a', 'https://wiki.example:8000/a'],
  ['HTTP://ann:plum@Example.org', 'http://example.org/'],
])('%s means %s', (typed, url) => {
  expect(parseAddress(typed).url).toBe(url);
});

test.each([
  ['http://127.0.0.1:99999/', 'has the port 99999; a port is a number from 1 to 65535'],
  ['example.org:70000/a', 'has the port 70000'],
  ['https://[::1]:65536', 'has the port 65536'],
  ['http://example.org:0/', 'has the port 0'],
  ['http://example.org:80a/', 'has the port 80a'],
  [`http://example.org/${'a'.repeat(3000)}`, 'longer than the limit of 2048'],
  ['ftp://example.org/', 'is not an http or https URL'],
  ['mailto:ann@example.org', 'is not an http or https URL'],
  ['ann@example.org', 'is not an http or https URL'],
  ['tel:5550100', 'is not an http or https URL'],
  ['notes', 'is not an http or https URL'],
  ['./docs/index.html', 'is not an http or https URL'],
])('%s is refused', (typed, message) => {
  expect(() => parseAddress(typed)).toThrow(message);
});

test.each([
  'http://ann:plum@example.org:99999/',
  'ftp://ann:plum@example.org/',
  'http://ann:plum/x@example.org/',
  'http://ann:plum#x@example.org/',
  'ann:plum@exa mple.org',
  'http://plum@example.org:99999/',
])('the refusal of %s does not repeat the password', (typed) => {
  for (const parse of [parseAddress, parseSite]) {
    expect(() => parse(typed)).toThrow(expect.objectContaining({ message: expect.not.stringContaining('plum') }));
  }
});

test('a form is shown again without its passwords', () => {
  const kept = 'localhost:3000/@ann https://example.org/a:b@c';
  expect(withoutTypedPasswords(`http://ann:pl@um@example.org/a ${kept}`)).toBe(`http://example.org/a ${kept}`);
});

test("whatever members report, a job's account stays small and holds no password", () => {
  const counts = { fetched: 1, pages: 1, queued: 0, skipped: 0, failed: 0 };
  const invented = Array.from({ length: 100 }, (_, i) => ({ reason: `kind${i}`, count: 1, example: 'javascript:a()' }));
  const long = { reason: 'scope', count: 2, example: `http://ann:plum@a.example/${'x'.repeat(9000)}` };
  const { reasons, used } = sum([
    { ...counts, reasons: [...invented, { reason: 'constructor', count: 1 }] },
    { ...counts, reasons: [{ ...long, detail: 'a redirect to http://ann:plum@b.example/' }, long] },
  ]);
  expect(reasons).toEqual([
    {
      reason: 'scope',
      count: 4,
      example: `http://a.example/${'x'.repeat(282)}…`,
      detail: 'a redirect to http://b.example/',
    },
    { reason: 'other', count: 101 },
  ]);
  expect(used).toBe(2);
});
