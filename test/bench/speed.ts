// Speed and memory beside Lucene and Scrapy, on the same pages in one run.
import { parseArgs } from 'node:util';
import { benchLarge } from './speed/large.js';
import { printReport } from './speed/report.js';
import { benchCrawl, benchSwarm } from './speed/small.js';
import { benchSoak } from './speed/soak.js';

const { values, positionals } = parseArgs({
  options: { runs: { type: 'string', default: '3' }, minutes: { type: 'string', default: '30' } },
  allowPositionals: true,
});
const [runs, minutes] = [Number(values.runs), Number(values.minutes)];
const PARTS: Record<string, () => Promise<void>> = {
  crawl: () => benchCrawl(runs),
  swarm: () => benchSwarm(runs),
  large: () => benchLarge(runs),
  soak: () => benchSoak(minutes),
};
if (positionals.some((part) => !Object.hasOwn(PARTS, part)) || !(runs >= 1 && minutes > 0)) {
  console.error('usage: npm run bench -- [crawl] [swarm] [large] [soak] [--runs N] [--minutes N]');
  process.exit(2);
}
for (const part of positionals.length > 0 ? positionals : ['crawl', 'swarm', 'large']) await PARTS[part]();
printReport();
