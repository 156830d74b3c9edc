import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const ROOT = new URL('../', import.meta.url);
const MANUAL = readdirSync(new URL('docs', ROOT)).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const PAGES = ['README.md', 'ARCHITECTURE.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...MANUAL];
const read = (file: URL) => readFileSync(file, 'utf8');

function anchorsOf(file: URL): string[] {
  return [...read(file).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.each(PAGES)('the links of %s lead somewhere', (name) => {
  const page = new URL(name, ROOT);
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => new URL(link, page));
  const broken = links.filter(
    (link) => !existsSync(link) || (link.hash && !anchorsOf(link).includes(link.hash.slice(1))),
  );
  expect(broken.map(({ href }) => href.slice(ROOT.href.length))).toEqual([]);
});

test('no page has the marks of an unfinished merge, which the formatter would take for prose', () => {
  expect(PAGES.filter((name) => /^(?:<{7}|(?:> ?){7})/m.test(read(new URL(name, ROOT))))).toEqual([]);
});

test('the README lists every page of the manual', () => {
  expect(MANUAL.filter((name) => !read(new URL('README.md', ROOT)).includes(`(${name})`))).toEqual([]);
});
