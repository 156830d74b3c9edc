// Grows a simulated swarm from one node to eight. It divides the bytes of repair's requests and answers by those of the
// copies that a settled swarm has on nodes that had none. Each node joins once the last has its share, as soon as the
// last has started, or 2 s after it. In the last two cases only the final placement counts as having to move. Under
// IFG, postings come on top.
import { parseArgs } from 'node:util';
import { grow, type Growth } from '../sim/faults/growth.js';
import { printTable } from './figures.js';

const { values } = parseArgs({
  options: {
    pages: { type: 'string', default: '4000' },
    words: { type: 'string', default: '200' },
    layout: { type: 'string', multiple: true, default: ['ifl', 'ifg'] },
    gap: { type: 'string', multiple: true, default: ['0', '2000', 'settled'] },
  },
});
const rows = [];
for (const layout of values.layout.map((name) => (name === 'ifg' ? 'ifg' : 'ifl'))) {
  for (const gap of values.gap.map((ms) => (ms === 'settled' ? ms : Number(ms)))) {
    const growth: Growth = { pages: Number(values.pages), words: Number(values.words), shape: { layout }, gap };
    const { least, moved, postings, exact, partial } = await grow(growth);
    const megabytes = { 'must move, MB': least / 1e6, 'moved, MB': moved / 1e6, 'postings, MB': postings / 1e6 };
    rows.push({ layout, 'gap, ms': gap, ...megabytes, ratio: moved / least, exact, partial });
  }
}
printTable(rows);
