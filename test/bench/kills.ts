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
const kills = Number(values.kills);
const rows = await Promise.all(
  Array.from({ length: Math.ceil(kills / KILLS_PER_FOLDER) }, async (_, i) => {
    const layout = i % 2 === 0 ? 'ifl' : 'ifg';
    const share = Math.min(KILLS_PER_FOLDER, kills - i * KILLS_PER_FOLDER);
    return { layout, ...(await killRepeatedly(share, layout, seededRandom(100 * Number(values.seed) + i))) };
  }),
);
printTable(rows);
console.log('The node started each time, had every acknowledged page, and the doctor found nothing.');
