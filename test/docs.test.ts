import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as protocol from '../protocol/mod.js';

const ROOT = new URL('../', import.meta.url);
const MANUAL = readdirSync(new URL('docs', ROOT)).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const read = (file: URL) => readFileSync(file, 'utf8');

function anchorsOf(file: URL): string[] {
  return [...read(file).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.each(['README.md', 'ARCHITECTURE.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...MANUAL])(
  'the links of %s lead somewhere',
  (name) => {
    const page = new URL(name, ROOT);
    const links = [...read(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => new URL(link, page));
    const broken = links.filter(
      (link) => !existsSync(link) || (link.hash && !anchorsOf(link).includes(link.hash.slice(1))),
    );
    expect(broken.map(({ href }) => href.slice(ROOT.href.length))).toEqual([]);
  },
);

test('the README lists every page of the manual', () => {
  expect(MANUAL.filter((name) => !read(new URL('README.md', ROOT)).includes(`(${name})`))).toEqual([]);
});

test('methods and refusals have the numbers that the manual gives them', () => {
  const rows = (pattern: RegExp) =>
    Object.fromEntries(
      [...read(new URL('docs/network.md', ROOT)).matchAll(pattern)].map(([, number, name]) => [name, Number(number)]),
    );
  const methods = Object.entries(protocol).flatMap(([name, value]) =>
    typeof value === 'object' && 'request' in value ? [[name, value.id] as const] : [],
  );
  // Link analysis has its table on its own page.
  expect(rows(/^\| (\d+) +\| `([A-Z_]+)`/gm)).toEqual(
    Object.fromEntries(methods.filter(([, id]) => id < 62 || id > 72)),
  );
  expect(rows(/^\| (\d+) +\| `([a-z-]+)`/gm)).toEqual(
    Object.fromEntries(protocol.REFUSALS.map((name, i) => [name, i + 1])),
  );
});
