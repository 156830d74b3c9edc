// Three daemons of the last release are upgraded one after another, under imports and searches.
// usage: npm run bench:upgrade -- [--release BUILT-CHECKOUT] [--layout ifl|ifg] [--to current|raised] [--pages N]
import { parseArgs } from 'node:util';
import { raisedBuild } from '../e2e/upgrade-builds.js';
import { BATCH_PAGES } from '../e2e/upgrade-pages.js';
import { rollingUpgrade } from '../e2e/upgrade-roll.js';
import { COMMAND } from '../support/cli.js';
import { printTable, target } from './figures.js';
import { scratchFolder } from './processes.js';
import { releaseCommand } from './release-build.js';

const { values: flags } = parseArgs({
  options: {
    release: { type: 'string' },
    layout: { type: 'string' },
    to: { type: 'string' },
    pages: { type: 'string', default: '2000' },
  },
});
const layouts = (['ifl', 'ifg'] as const).filter((layout) => layout === (flags.layout ?? layout));
const builds = ['current', 'raised'].filter((build) => build === (flags.to ?? build));
const initialBatches = Math.ceil(Number(flags.pages) / BATCH_PAGES);
if (layouts.length === 0 || builds.length === 0 || !(initialBatches > 0)) {
  throw new Error('--layout takes ifl or ifg, --to takes current or raised, and --pages takes a positive number');
}

const from = releaseCommand(flags.release);
const rows: Record<string, string | number>[] = [];
for (const build of builds) {
  const versionsDiffer = build === 'raised';
  const to = versionsDiffer ? raisedBuild(scratchFolder(), 'ANALYSER_VERSION') : COMMAND;
  for (const layout of layouts) {
    console.error(`${layout}: upgrading to the ${build} build`);
    const { counts, violations } = await rollingUpgrade({
      from,
      to,
      versionsDiffer,
      layout,
      initialBatches,
      folder: scratchFolder(),
    });
    for (const violation of violations) console.error(violation);
    rows.push({ layout, to: build, ...counts, violations: violations.length });
  }
}
printTable(rows);
target(
  'every answer was exact or marked partial, and no page or member was lost',
  rows.every(({ violations }) => violations === 0),
);
