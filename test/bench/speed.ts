// Speed and memory of a small swarm, of a node at rest, and of a long run.
//
// The parts `swarm` and `rest` take about 20 minutes, and `soak` 30. Searches are the median of three passes over 500
// queries, after one that is not counted. Idle memory is read after 45 s of rest, and idle CPU over two minutes after
// one of rest. docs/speed.md has the figures.
import { parseArgs } from 'node:util';
import { printReport } from './speed/report.js';
import { benchRest } from './speed/rest.js';
import { benchSwarm } from './speed/small.js';
import { benchSoak } from './speed/soak.js';

const { values, positionals } = parseArgs({
  options: { runs: { type: 'string', default: '3' }, minutes: { type: 'string', default: '30' } },
  allowPositionals: true,
});
const [runs, minutes] = [Number(values.runs), Number(values.minutes)];
const PARTS: Record<string, () => Promise<void>> = {
  swarm: () => benchSwarm(runs),
  rest: benchRest,
  soak: () => benchSoak(minutes),
};
if (positionals.some((part) => !Object.hasOwn(PARTS, part)) || !(runs >= 1 && minutes > 0)) {
  console.error('usage: npm run bench -- [swarm] [rest] [soak] [--runs N] [--minutes N]');
  process.exit(2);
}
for (const part of positionals.length > 0 ? positionals : ['swarm', 'rest']) await PARTS[part]();
printReport();
