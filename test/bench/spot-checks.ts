// Simulates two members that crawl 600 pages on 120 sites and keep them fresh, with the default budget of checks. One
// alters a tenth of its pages, or none, while the web stays still or a third of it changes daily. It prints who was
// reported, and after how many days and checks.
import { parseArgs } from 'node:util';
import { runLiarTrial } from '../sim/faults/liar.js';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', multiple: true, default: ['101', '102', '103'] },
    case: { type: 'string', multiple: true, default: ['liar-still', 'liar-changing', 'honest-changing'] },
    days: { type: 'string', default: '30' },
  },
});
for (const seed of values.seed.map(Number)) {
  for (const name of values.case) {
    const trial = { altered: name.startsWith('liar') ? 0.1 : 0, daily: name.endsWith('changing') ? 1 / 3 : 0 };
    const { honest, liar, reported, days } = await runLiarTrial({ seed, ...trial, days: Number(values.days) });
    const who = reported.map((peer) =>
      peer === liar.swarm.self && trial.altered > 0 ? 'the liar' : 'an honest member',
    );
    const checks = honest.spotChecks.checked(liar.swarm.self);
    console.log(
      `${name}, seed ${seed}: ${who.join(' and ') || 'nobody'} reported in ${days.toFixed(1)} days, ${checks} checks`,
    );
  }
}
