import { readdir } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { SITES } from '../../cli/demo/sites.js';
import { background, scratch } from './harness.js';

const PAGES = Object.values(SITES).flatMap(({ pages }) => Object.keys(pages)).length;

test.each([
  [[], 5],
  [['--nodes', '3', '--layout', 'ifg'], 3],
])('the demo %j finds its pages, serves them and cleans up', async (flags, nodes) => {
  const temporary = scratch();
  const demo = background(['demo', ...flags], { env: { TMPDIR: temporary } });
  const [shown, http] = await demo.printed(/[^]*Search it yourself at (\S+)\n/);
  expect(shown).toContain(`Who holds what of the ${PAGES} pages`);
  expect(shown).toContain('1.  Rooks and their rookery');
  expect(shown).toContain(`${nodes} of ${nodes} nodes give this same answer`);
  expect(await (await fetch(`${http}/?q=limpets`)).text()).toContain('The tide pools');
  expect(await readdir(temporary)).toHaveLength(1);
  expect((await demo.stop('SIGINT')).code).toBe(0);
  expect(await readdir(temporary)).toEqual([]);
});
