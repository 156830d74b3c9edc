import { expect, test } from 'vitest';
import { snippet } from '../../../index/mod.js';
import { compile, finds, page } from './pages.js';

const flagsOf = (text: string) => page(text).terms.filter((term) => term.startsWith('-'));

test.each([
  ['git commit -m "x" --amend', '-m --amend'],
  ['ls -r -R, [-v|--Verbose] (-q) -a/-b', '-r -R -v --verbose -q -a -b'],
  ['use `-Wall`, "-O2" or \'--force-with-lease=main\'', '-wall -o2 --force-with-lease'],
  ['−p ‐‐dry‐run –force –l', '-p --dry-run --force -l'],
  ['--[no-]verify', '--no-verify --verify'],
  ['使用-m选项', '-m'],
  ['read-only a--b (a)-b "a"-b C++-like ---c - d -1 -Größe -c++ [e] [f]g', ''],
  [`--${'x'.repeat(80)}`, ''],
])('the flags of %s', (text, flags) => {
  expect(flagsOf(text).join(' ')).toBe(flags);
});

test('a flag is indexed beside its words, and moves none', () => {
  const push = page('run git push --force-with-lease origin');
  const queries = ['"push force with lease origin"', '"push --force-with-lease origin"', 'lease', '--force-with-lease'];
  for (const query of queries) expect(finds(query, push), query).toBe(true);
  for (const query of ['--force', '"push --force"', '-f']) expect(finds(query, push), query).toBe(false);
});

test('the words of a flag find a page under any, but one letter does not', () => {
  const prose = page('brute force, from a to m');
  expect(['--force', '-m'].map((query) => finds(query, prose, { match: 'any' }))).toEqual([true, false]);
});

test('a snippet marks a flag with its dashes, and not the same letter elsewhere', () => {
  const text = `${'Plan p is another matter. '.repeat(30)}Give -p for a patch, or -P for none.`;
  const shown = snippet(text, 'en', compile('-p').words);
  expect(shown.highlights.map((range) => shown.text.slice(...range))).toEqual(['-p']);
});
