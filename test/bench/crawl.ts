// The crawler's order, refresh, rules against junk, recovery and memory. docs/crawling.md has the figures.
// Arguments choose the parts. `--only a,b` narrows the sites, and `--list` prints each URL that a rule removed. It
// exits with 1 if a target is missed.
//
// - order: A whole crawl of `small` is recorded. The crawler then runs on the recorded answers with a tenth of the
//   pages as its budget, in virtual time with a delay of a second, so that hosts take turns. Breadth-first takes turns
//   too, and neither pays for errors or copies.
// - junk: Counts what each rule removed from that crawl, and searches for the pages that the known-item queries name.
//   The sites have no traps and give honest 404s, so those rules can show only that no real page was taken for one.
// - kill: A daemon gets SIGKILL after 5%, 40%, 80% and 98% of its requests, and is restarted. Every URL must end as in
//   an unbroken crawl, and queries must give the same top ten.
// - refresh: Pages change as Poisson processes, with rates spread evenly on a logarithmic scale. The crawler must learn
//   the rates, while the proportional policy is told them. A year gives a page only 20 to 90 checks to learn from.
// - frontier: A daemon reads 20 sitemaps of 50,000 URLs, one after another. Memory is `RssAnon`. What it keeps
//   afterwards must stay within 100 MB of what it had before.
import { parseArgs } from 'node:util';
import { rookeryJson } from '../support/cli.js';
import { benchFrontier } from './crawl/frontier.js';
import { benchJunk } from './crawl/junk.js';
import { benchKill } from './crawl/kill.js';
import { benchOrder } from './crawl/order.js';
import { benchRefresh } from './crawl/refresh.js';
import { survey } from './crawl/survey.js';
import { CRAWL_FLAGS, daemon, serveSites } from './processes.js';

const PARTS = ['order', 'junk', 'kill', 'refresh', 'frontier'];
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: 'string' }, list: { type: 'boolean', default: false } },
});
const unknown = positionals.find((part) => !PARTS.includes(part));
if (unknown !== undefined) {
  console.error(`there is no part "${unknown}"; choose from ${PARTS.join(', ')}`);
  process.exit(2);
}
const wanted = (...parts: string[]) => positionals.length === 0 || parts.some((part) => positionals.includes(part));

if (wanted('order', 'junk', 'kill')) {
  const web = await serveSites('small', flags.only);
  const whole = await survey(web.seeds);
  if (wanted('order')) await benchOrder(whole);
  if (wanted('junk', 'kill')) {
    const node = await daemon(CRAWL_FLAGS);
    await rookeryJson(['crawl', '--data', node.data, '--scope', 'host', ...web.seeds]);
    await rookeryJson(['status', '--data', node.data, '--wait']);
    if (wanted('junk')) await benchJunk(whole, node, flags.list);
    if (wanted('kill')) await benchKill(web, whole, node);
    await node.stop();
  }
  web.close();
}
if (wanted('refresh')) await benchRefresh();
if (wanted('frontier')) await benchFrontier();
