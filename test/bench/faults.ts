import { parseArgs } from 'node:util';
import { Scenario } from '../sim/faults/scenario.js';
import { printTable } from './figures.js';

const { values } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    to: { type: 'string', default: '1000' },
    story: { type: 'boolean', default: false },
  },
});
const [from, to] = [Number(values.from), Number(values.to)];
if (!Number.isInteger(from) || !Number.isInteger(to) || from < 0 || to < from) {
  console.error('usage: npm run bench:faults -- [--from SEED] [--to SEED] [--story]');
  process.exit(2);
}

const totals: Record<string, number> = { seeds: to - from + 1, 'seeds that failed': 0 };
for (let seed = from; seed <= to; seed++) {
  const scenario = new Scenario(seed);
  const failure = await scenario.run().catch((error: Error) => error);
  if (values.story) console.log(scenario.machines.story.join('\n'), failure ?? '');
  else if (failure) console.log(`seed ${seed}: ${failure.message.replace(/\s+/g, ' ').slice(0, 400)}`);
  if (failure) totals['seeds that failed']++;
  for (const [what, count] of Object.entries(scenario.counts)) totals[what] = (totals[what] ?? 0) + count;
}
const { user, system } = process.cpuUsage();
totals['CPU seconds'] = Math.round((user + system) / 1e6);
printTable(Object.entries(totals).map(([what, count]) => ({ what, count })));
process.exitCode = totals['seeds that failed'] > 0 ? 1 : 0;
