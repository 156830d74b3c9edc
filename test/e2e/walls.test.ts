import { expect, test } from 'vitest';
import { rookery } from '../support/cli.js';
import { html, redirect, type Route } from '../support/site.js';
import { daemon, found, site } from './harness.js';

const LOGIN = '<title>Members</title><form><input name=mail><input type=password><button>Sign in</button></form>';
const WALLS: [word: string, wall: Route, name: string][] = [
  ['quince', '<meta name=robots content=noindex><p>Hold on while we check your browser.<script></script>', 'challenge'],
  ['medlar', '<p>Type the letters.<form><img src=/captcha.png><input name=captcha></form>', 'captcha'],
  ['lovage', redirect('/session/new', 302), 'login form'],
  ['sorrel', '<title>Scheduled maintenance</title><p>We are upgrading our systems.', 'maintenance notice'],
];

test('pages behind walls are still found, and the report and why name each wall', async () => {
  const { data } = await daemon(['--crawl-delay', '0']);
  const sites = await Promise.all(WALLS.map(([word]) => site({ '/': html(word), '/session/new': LOGIN })));
  const seeds = sites.map((web) => web.url('/'));
  expect((await rookery(['crawl', '--data', data, ...seeds])).code).toBe(0);

  WALLS.forEach(([, wall], i) => (sites[i].routes['/'] = wall));
  const report = await rookery(['crawl', '--data', data, ...seeds]);
  expect(report.code).toBe(1);
  for (const [, , name] of WALLS) expect(report.stdout).toContain(name);
  expect((await found(data, WALLS.map(([word]) => word).join(' OR '))).sort()).toEqual(seeds.toSorted());
  expect(await found(data, 'browser OR letters OR members OR upgrading')).toEqual([]);
  expect((await rookery(['why', '--data', data, seeds[3]])).stdout).toMatch(/is indexed[^]*a maintenance notice/);
});
