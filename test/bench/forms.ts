// How many of a Datasette's 2,000 hidden records `crawl --forms` finds, and at what cost. docs/forms.md has the figures.
// `--only TEXT` chooses catalogues by their names.
//
// It installs Datasette from PyPI, and serves generated records on loopback behind a front page that has a form and no
// link. The requests are all those in Datasette's log.
import { parseArgs } from 'node:util';
import { checkRequest } from '../../node/crawling/request.js';
import { itemsOf } from '../crawl/crawler/catalogues.js';
import { loneCrawl } from './crawl/lone-crawl.js';
import { printTable, target } from './figures.js';
import { CATALOGUES, serveDatasette } from './forms/datasette.js';

const RECORDS = 2000;
const { values: flags } = parseArgs({ options: { only: { type: 'string', default: '' } } });

const rows = [];
for (const name of (Object.keys(CATALOGUES) as (keyof typeof CATALOGUES)[]).filter((each) =>
  each.includes(flags.only),
)) {
  const site = await serveDatasette(itemsOf(RECORDS), name);
  const linked = await loneCrawl([site.url], async () => ({}));
  site.requests.length = 0;
  const kept = await loneCrawl([site.url], async () => ({
    formBudget: checkRequest({ seeds: [site.url], forms: true }).formBudget,
  }));
  site.close();
  const records = kept.filter((url) => /\/library\/books\/\d+$/.test(url)).length;
  rows.push({
    catalogue: name,
    'pages without --forms': linked.length,
    records,
    'other pages': kept.length - records,
    requests: site.requests.length,
    'requests a record': site.requests.length / records,
  });
  console.error(JSON.stringify(rows.at(-1)));
}
printTable(rows);
target(
  '95% of the records are found',
  rows.every(({ records }) => records >= 0.95 * RECORDS),
);
target(
  'a record takes at most 1.5 requests',
  rows.every((row) => row['requests a record'] <= 1.5),
);
