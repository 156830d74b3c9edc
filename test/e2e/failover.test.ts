import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { rookery, rookeryJson, type RunningDaemon, startDaemon } from '../support/cli.js';
import { importPages, noteAnswers } from '../support/failover.js';

test.each(['ifl', 'ifg'])(
  'five %s daemons answer the same with one stopped, two killed, and a third after repair',
  async (layout) => {
    const folder = await mkdtemp(join(tmpdir(), 'rookery-'));
    const nodes: RunningDaemon[] = [];
    onTestFinished(async () => {
      await Promise.all(nodes.map((node) => node.stop('SIGKILL')));
      await rm(folder, { recursive: true });
    });
    const start = async (name: string, flags: string[]) => nodes.push(await startDaemon(join(folder, name), flags));
    await start('a', ['--layout', layout]);
    await Promise.all(['b', 'c', 'd', 'e'].map((name) => start(name, ['--bootstrap', nodes[0].addresses[0]])));
    const [a, b, c, d, e] = nodes;
    await importPages(a, 200);
    const check = await noteAnswers(a);

    b.process.kill('SIGSTOP');
    await check([a, c, d, e]);
    await Promise.all([a, b].map((node) => node.stop('SIGKILL')));
    await check([c, d, e]);
    const { stdout } = await rookery(['status', '--data', c.data]);
    expect(stdout).toMatch(
      /\d+ short of replicas[^]*Repair +a silent member's share goes to the others in about \d+ s/,
    );

    expect(await rookery(['give-up', '--data', c.data])).toMatchObject({
      code: 0,
      stdout: 'Gave up 2 members; the others take over now.\n',
    });
    expect(await rookeryJson(['status', '--data', c.data, '--wait'])).toMatchObject({
      members: 3,
      pages: { local: 200 },
      partitions: { lacking: 0 },
    });
    await c.stop('SIGKILL');
    await check([d, e]);
  },
  300_000,
);
