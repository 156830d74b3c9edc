// The crawler's order, refresh, rules against junk, recovery and memory. docs/crawling.md has the methods.
// Arguments choose the parts. `--only a,b` narrows the sites, and `--list` prints each URL that a rule removed.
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
