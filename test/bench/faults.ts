// Runs seeds of test/sim/faults, at about a CPU-second each, in as many processes as `--jobs` says. docs/faults.md has
// the figures.
//
// Each seed has up to five simulated nodes with wrong clocks crawl, import, remove and search while faults strike.
// After every step, no acknowledged write may be missing from all disks, also when any one disk is destroyed just after
// a write. A member that is cut off must mark its answer stale. Once settled, every partition must have its replicas,
// and every node must equal the brute-force reference. `npm test` runs a few seeds, among them one for each fault that
// the seeds have found.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { Scenario } from '../sim/faults/scenario.js';
import { printTable } from './figures.js';

type Totals = Record<string, number>;

const { values } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    to: { type: 'string', default: '1000' },
    jobs: { type: 'string', default: '1' },
    story: { type: 'boolean', default: false },
    // Only the child processes of `--jobs` are given this.
    share: { type: 'string' },
  },
});
const [from, to, jobs] = [values.from, values.to, values.jobs].map(Number);
if (![from, to, jobs].every(Number.isInteger) || from < 0 || to < from || jobs < 1) {
  console.error('usage: npm run bench:faults -- [--from SEED] [--to SEED] [--jobs N] [--story]');
  process.exit(2);
}

function add(totals: Totals, more: Totals): Totals {
  for (const [what, count] of Object.entries(more)) totals[what] = (totals[what] ?? 0) + count;
  return totals;
}

/** Runs one job's seeds. They are dealt out in sixes, as a seed's replicas and jitter repeat with that period. */
async function runShare(share: number): Promise<Totals> {
  const totals: Totals = { seeds: 0, 'seeds that failed': 0 };
  for (let seed = from; seed <= to; seed++) {
    if (Math.floor((seed - from) / 6) % jobs !== share) continue;
    const scenario = new Scenario(seed);
    const failure = await scenario.run().catch((error: Error) => error);
    if (values.story) console.log(scenario.machines.story.join('\n'), failure ?? '');
    else if (failure) console.log(`seed ${seed}: ${failure.message.replace(/\s+/g, ' ').slice(0, 400)}`);
    if (!values.story && seed % 250 === 0) console.error(`reached seed ${seed}`);
    add(totals, { seeds: 1, 'seeds that failed': failure ? 1 : 0, ...scenario.counts });
  }
  const { user, system } = process.cpuUsage();
  return { ...totals, 'CPU seconds': Math.round((user + system) / 1e6) };
}

async function runInChild(share: number): Promise<Totals> {
  // Nearly all that a seed allocates is short-lived, so a larger young generation needs fewer collections.
  const execArgv = [...process.execArgv, '--max-semi-space-size=64'];
  const child = fork(process.argv[1], [...process.argv.slice(2), '--share', String(share)], { execArgv });
  let totals: Totals | undefined;
  child.on('message', (message) => (totals = message as Totals));
  await once(child, 'close');
  if (totals === undefined) throw new Error(`job ${share} ended without its results`);
  return totals;
}

if (values.share === undefined) {
  const shares = Array.from({ length: jobs }, (_, share) => (jobs === 1 ? runShare(share) : runInChild(share)));
  const totals = (await Promise.all(shares)).reduce(add, {});
  printTable(Object.entries(totals).map(([what, count]) => ({ what, count })));
  process.exitCode = totals['seeds that failed'] > 0 ? 1 : 0;
} else process.send?.(await runShare(Number(values.share)));
