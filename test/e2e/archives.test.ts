import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { findNode } from '../../node/mod.js';
import { zimOf } from '../node/import/zim-writer.js';
import { launch, rookery, rookeryJson, startDaemon } from '../support/cli.js';

const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/archives/${name}`, import.meta.url));
const PAGES = 4000;

async function scratch(): Promise<{ folder: string; data: string[] }> {
  const folder = await mkdtemp(join(tmpdir(), 'rookery-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return { folder, data: ['--data', join(folder, 'data')] };
}

test('archives come in with no daemon, also from a pipe, and a cut one says where it broke', async () => {
  const { data } = await scratch();
  const input = zimOf(['<!doctype html><p>piped', '<!doctype html><p>lost'], 1).subarray(0, 1070);
  const files = ['wikipedia.zim', '-', 'site.warc.wet.gz', 'site.wacz'].map((name) =>
    name === '-' ? name : fixture(name),
  );
  const { code, stdout, stderr } = await rookery(['import', ...data, ...files], { input });
  expect([code, stdout]).toEqual([1, 'Imported 21 pages: 0 shared with the swarm, 21 private. Refused 1 part.\n']);
  expect(stderr).toContain('stdin, byte 1,070: the archive is cut off here');
  const found = await rookery(['search', ...data, 'piped']);
  expect(found.stdout).toMatch(/\.zim\.invalid\/recovered\/0\/0 [^]*stored copies/);
});

test('an import of two files goes on after Ctrl-C, and after the command or the daemon is killed', async () => {
  const { folder, data } = await scratch();
  const file = join(folder, 'large.zim');
  await writeFile(
    file,
    zimOf(
      Array.from({ length: PAGES }, (_, i) => `<html lang="en"><p>filler number${i}`),
      50,
    ),
  );
  const command = ['import', ...data, fixture('wikipedia.zim'), file];
  let daemon = await startDaemon(data[1]);
  onTestFinished(async () => {
    await daemon.stop('SIGKILL');
  });
  const stored = async () => {
    const { client } = (await findNode(data[1]))!;
    return (await client.search({ query: 'filler' })).total;
  };

  let printed = '';
  for (const victim of ['Ctrl-C', 'command', 'daemon']) {
    const running = launch(command);
    // A pipe gets progress only every two seconds, in which a fast machine stores most of the file.
    for (const goal = (await stored()) + 300; (await stored()) < goal;) await delay(100);
    if (victim === 'daemon') await daemon.stop('SIGKILL');
    else running.process.kill(victim === 'command' ? 'SIGKILL' : 'SIGINT');
    const { code, stderr } = await running.exited;
    expect(code, victim).not.toBe(0);
    printed += stderr;
  }
  daemon = await startDaemon(data[1]);
  const last = await rookery([...command, '--json']);
  expect(last.code).toBe(0);
  expect(printed + last.stderr).toMatch(/\d+%: [\d,]+ pages? stored/);
  const report = JSON.parse(last.stdout) as { imported: number; resumed: number };
  expect(report.resumed).toBeGreaterThan(500);
  // The first file has six pages and three redirects.
  expect(report.imported + report.resumed).toBe(PAGES + 9);
  expect(await stored()).toBe(PAGES);
  expect(await rookeryJson(['import', ...data, fixture('wikipedia.zim')])).toMatchObject({ imported: 6 });
}, 300_000);
