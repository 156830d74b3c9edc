// Gives five daemons 2,000 pages at three replicas, in each layout. It stops each daemon with SIGSTOP, kills each pair,
// and kills a third after repair. All living daemons are asked at once, and each search must give the healthy swarm's
// ten results with full coverage. It prints the slowest first search after each fault, and the slowest later one.
import { parseArgs } from 'node:util';
import { rookeryJson, type RunningDaemon } from '../support/cli.js';
import { importPages, noteAnswers } from '../support/failover.js';
import { printTable } from './figures.js';
import { daemon, daemons } from './processes.js';

const { values } = parseArgs({ options: { pages: { type: 'string', default: '2000' } } });
const settle = ({ data }: RunningDaemon) => rookeryJson(['status', '--data', data, '--wait']);
const rows: Record<string, string | number>[] = [];

for (const layout of ['ifl', 'ifg']) {
  const nodes = await daemons(5, [], ['--layout', layout]);
  await importPages(nodes[0], Number(values.pages));
  const check = await noteAnswers(nodes[0]);
  const without = (...gone: number[]) => nodes.filter((_, i) => !gone.includes(i));
  const report = (fault: string, times: number[][]) =>
    rows.push({
      layout,
      fault,
      searches: times.flat().length,
      'slowest first, ms': Math.round(Math.max(...times.map(([first]) => first))),
      'slowest later, ms': Math.round(Math.max(...times.flatMap(([, ...later]) => later))),
    });
  await check(nodes);
  report('none', await check(nodes));

  const stalled: number[][] = [];
  for (const [i, node] of nodes.entries()) {
    node.process.kill('SIGSTOP');
    stalled.push(...(await check(without(i))));
    node.process.kill('SIGCONT');
    await settle(node);
  }
  report('SIGSTOP of each one', stalled);

  const killed: number[][] = [];
  for (let a = 0; a < nodes.length; a++) {
    for (let b = a + 1; b < nodes.length; b++) {
      await Promise.all([a, b].map((i) => nodes[i].stop('SIGKILL')));
      killed.push(...(await check(without(a, b))));
      if (a === nodes.length - 2) break;
      await Promise.all(
        [a, b].map(async (i) => {
          const listen = ['--listen', nodes[i].addresses[0].replace(/\/p2p\/.*/, '')];
          nodes[i] = await daemon([...listen, '--bootstrap', without(a, b)[0].addresses[0]], nodes[i].data);
        }),
      );
      await settle(nodes[a]);
    }
  }
  report('SIGKILL of each pair', killed);

  await rookeryJson(['give-up', '--data', nodes[0].data]);
  await settle(nodes[0]);
  await nodes[2].stop('SIGKILL');
  report('a third, after repair', await check(nodes.slice(0, 2)));
  await Promise.all(nodes.map((node) => node.stop()));
}
printTable(rows);
