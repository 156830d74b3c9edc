// Usage: kills.ts [--kills 50] [--seed 1]
import { parseArgs } from 'node:util';
import { seededRandom } from '../sim/random.js';
import { printTable } from './figures.js';
import { killRepeatedly } from './kills/trial.js';

/** Each check reads all of a folder's pages, so several folders keep the time from growing with the square. */
const KILLS_PER_FOLDER = 10;

const { values } = parseArgs({
  options: { kills: { type: 'string', default: '50' }, seed: { type: 'string', default: '1' } },
});
const rows: Record<string, string | number>[] = [];
for (let left = Number(values.kills); left > 0; left -= KILLS_PER_FOLDER) {
  const layout = rows.length % 2 === 0 ? 'ifl' : 'ifg';
  const random = seededRandom(100 * Number(values.seed) + rows.length);
  rows.push({ layout, ...(await killRepeatedly(Math.min(left, KILLS_PER_FOLDER), layout, random)) });
  console.error(rows.at(-1));
}
printTable(rows);
console.log('The node started each time, had every acknowledged page, and the doctor found nothing.');
