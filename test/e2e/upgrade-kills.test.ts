import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { FixtureName } from '../fixtures/contents.js';
import { seededRandom } from '../sim/random.js';
import { type Running, type RunningDaemon, whenReady } from '../support/cli.js';
import { scratch, site } from './harness.js';
import { get, waitUntil } from './upgrade-api.js';
import {
  copyFolders,
  expectJobResumes,
  expectUpgraded,
  type Fixture,
  fixture,
  FORMATS,
  launchNode,
  raisedForFile,
  servedBy,
} from './upgrade-fixtures.js';

const RAISED = raisedForFile('ANALYSER_VERSION');
const KILLER = new URL('upgrade-killer.mjs', import.meta.url).href;
const SEED = Number(process.env.ROOKERY_TEST_SEED ?? 1);
/** Every member of a swarm is killed in each round, so its six kills take two rounds. */
const KILLS: [FixtureName, number][] = [
  ['lone-ifl', 4],
  ['lone-ifg', 4],
  ['swarm-ifl', 6],
  ['swarm-ifg', 6],
];

interface Victim {
  data: string;
  log: string;
  /** The process that carries the killer. */
  first?: Running;
  node?: RunningDaemon;
}

const hasEnded = ({ process }: Running) => process.exitCode !== null || process.signalCode !== null;
const wasKilled = ({ process }: Running) => process.signalCode === 'SIGKILL';

/** Starts the members, and starts each one that is killed once more, until all of them have settled. */
async function upgrade(victims: Victim[], killAt: number[], env: NodeJS.ProcessEnv): Promise<RunningDaemon[]> {
  const living = () => victims.flatMap(({ node }) => (node && !hasEnded(node) ? [node] : []));
  for (;;) {
    for (const [i, victim] of victims.entries()) {
      if (victim.node && !hasEnded(victim.node)) continue;
      if (victim.first) expect(wasKilled(victim.first), (await victim.first.exited).stderr).toBe(true);
      const killer = {
        NODE_OPTIONS: `${env.NODE_OPTIONS} --import=${KILLER}`,
        MOMENT_LOG: victim.log,
        KILL_AT: String(killAt[i]),
      };
      const running = launchNode(RAISED, victim.data, living(), victim.first ? env : { ...env, ...killer });
      victim.first ??= running;
      victim.node = await whenReady(victim.data, running).catch((error: unknown) => {
        if (wasKilled(running)) return undefined;
        throw error;
      });
    }
    const nodes = living();
    if (nodes.length < victims.length) continue;
    const death = Promise.race(nodes.map(({ exited }) => exited));
    if (await survives(nodes, Promise.race([waitUntil(nodes[0], 'settled'), death]))) return nodes;
    const dead = nodes.find(hasEnded)!;
    expect(
      victims.map(({ first }) => first!.process),
      (await dead.exited).stderr,
    ).toContain(dead.process);
  }
}

/** Whether all the nodes still answer when the wait has ended. A failed wait is an error only if they do. */
async function survives(nodes: RunningDaemon[], wait: Promise<unknown>): Promise<boolean> {
  await wait.catch(() => {});
  await Promise.all(nodes.map((node) => get(node, '/health').catch(() => node.exited)));
  if (nodes.some(hasEnded)) return false;
  await wait;
  return true;
}

/** Upgrades a copy of the fixture, kills each member at its moment if it has one, and checks the outcome. */
async function round(expected: Fixture, killAt: number[]): Promise<{ moments: string[]; killed: boolean }[]> {
  const orchard = await site({});
  const victims: Victim[] = copyFolders(expected).map((data) => ({ data, log: join(scratch(), 'moments') }));
  for (const { log } of victims) writeFileSync(log, '');
  await upgrade(victims, killAt, servedBy(orchard));
  const moments = victims.map(({ log }) => readFileSync(log, 'utf8').split('\n').slice(0, -1));
  for (const { log } of victims) rmSync(log);
  // A kill may have come just before it was called off.
  const nodes = await upgrade(victims, killAt, servedBy(orchard));
  await expectUpgraded(RAISED, nodes, expected);
  if (nodes.length === 1) await expectJobResumes(nodes[0], orchard, expected);
  const outcome = victims.map(({ first }, i) => ({ moments: moments[i], killed: wasKilled(first!) }));
  await Promise.all(nodes.map((node) => node.stop('SIGKILL')));
  return outcome;
}

describe.each(FORMATS)('%s', { timeout: 900_000 }, (format) => {
  test.each(KILLS)('the upgrade of %s survives SIGKILL at %i seeded moments', async (name, kills) => {
    const expected = fixture(format, name);
    const random = seededRandom(SEED + KILLS.findIndex(([other]) => other === name));
    const counts = (await round(expected, [])).map(({ moments }) => moments.length);
    // One moment falls in each equal part of the upgrade.
    const shares = Array.from({ length: kills }, (_, i) => (i + random()) / kills);
    const rounds = kills / counts.length;
    for (let r = 0; r < rounds; r++) {
      const pending = new Set(counts.keys());
      // The number of writes differs between runs. A member that ends before its moment gets another try, in range.
      for (let attempt = 0; attempt < 4 && pending.size > 0; attempt++) {
        const killAt = counts.map((count, i) => (pending.has(i) ? Math.floor(shares[i * rounds + r] * count) : -1));
        for (const [i, { moments, killed }] of (await round(expected, killAt)).entries()) {
          if (killed) pending.delete(i);
          else if (pending.has(i)) counts[i] = Math.floor(moments.length * 0.9);
        }
      }
      expect([...pending], 'the members that were not killed').toEqual([]);
    }
  });

  test('the upgrade survives SIGKILL just before and just after the format is raised', async () => {
    const expected = fixture(format, 'lone-ifl');
    const [{ moments }] = await round(expected, []);
    for (const moment of ['before rename to rookery.json', 'after rename to rookery.json']) {
      expect(moments).toContain(moment);
      expect(await round(expected, [moments.indexOf(moment)])).toMatchObject([{ killed: true }]);
    }
  });
});
