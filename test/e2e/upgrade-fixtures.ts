// Opens copies of the folders in test/fixtures, and checks that everything is in them.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, onTestFinished } from 'vitest';
import {
  CONTACT,
  contentsOf,
  type Expected,
  FETCHED,
  type FixtureJob,
  type FixtureName,
  oldAddresses,
  QUEUED,
  type Report,
  SITE_HOST,
} from '../fixtures/contents.js';
import { FREE_PORTS, launch, rookeryJson, type RunningDaemon, whenReady } from '../support/cli.js';
import type { Site } from '../support/site.js';
import { scratch } from './harness.js';
import {
  type Answer,
  get,
  importPages,
  isPartial,
  type NodeStatus,
  type PageLine,
  post,
  ranking,
  waitUntil,
} from './upgrade-api.js';
import { raisedBuild, runningAs } from './upgrade-builds.js';

export const FIXTURE_ROOT = fileURLToPath(new URL('../fixtures', import.meta.url));
/** The names of the folders that hold the fixtures of one format each. */
export const FORMATS = readdirSync(FIXTURE_ROOT).filter((name) => name.startsWith('format-'));
/** The format that this build writes. */
const FORMAT = 2;

/** They reach titles, text, phrases, anchors, filters, private and removed pages, and several forms of one word. */
const QUERIES = [
  'rooks',
  'nest',
  'nests',
  'nesting',
  'acorns',
  'buried acorns',
  '"tall elms"',
  'colonies',
  'tenants',
  'windfall',
  'ripening pears',
  'raven',
  'sightings',
  'falaises',
  'domed',
  'boxes',
  'alone -crow',
  'site:trees.example.org',
];

export interface Fixture extends Expected {
  path: string;
}

export function fixture(format: string, name: FixtureName): Fixture {
  const path = join(FIXTURE_ROOT, format, name);
  return { path, ...JSON.parse(readFileSync(join(path, 'expected.json'), 'utf8')) };
}

export function copyFolders({ path, members }: Fixture): string[] {
  return members.map((_, i) => {
    const data = scratch();
    cpSync(join(path, `member-${i + 1}`), data, { recursive: true });
    return data;
  });
}

/** Makes a raised build that lasts until the file's tests have ended. */
export function raisedForFile(version: Parameters<typeof raisedBuild>[1]): string {
  const folder = mkdtempSync(join(tmpdir(), 'rookery-raised-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return raisedBuild(folder, version);
}

export function portOf(address: string): number {
  return Number(/(?:\/tcp\/|\d:)(\d+)/.exec(address)?.[1]);
}

/** The environment in which the site of the lone nodes' paused job is served by this site. */
export function servedBy(site: Site): NodeJS.ProcessEnv {
  return oldAddresses({ [SITE_HOST]: portOf(site.origin) });
}

/** Launches a build on free ports. Its fellow members have new ports too, so it is told where they are. */
export function launchNode(command: string, data: string, fellows: RunningDaemon[] = [], env = oldAddresses()) {
  const bootstrap = fellows.flatMap(({ addresses }) => ['--bootstrap', addresses[0]]);
  const running = launch(['start', '--json', '--data', data, ...FREE_PORTS, ...bootstrap], runningAs(command, env));
  onTestFinished(async () => {
    await running.stop('SIGKILL');
  });
  return running;
}

export async function startNodes(
  command: string,
  folders: string[],
  env?: NodeJS.ProcessEnv,
): Promise<RunningDaemon[]> {
  const nodes: RunningDaemon[] = [];
  for (const data of folders) nodes.push(await whenReady(data, launchNode(command, data, nodes, env)));
  return nodes;
}

/** The URLs and scores of each query's answer, which must be complete. */
export async function answersOf(node: RunningDaemon): Promise<Record<string, string[]>> {
  const answers: Record<string, string[]> = {};
  for (const q of QUERIES) {
    const answer = await get<Answer>(node, '/search', { q });
    expect(isPartial(answer), `"${q}" is partial`).toBe(false);
    answers[q] = ranking(answer);
  }
  return answers;
}

const freshAnswersByInput = new Map<string, Record<string, string[]>>();

/** The answers of a new lone node of this build that has imported these pages. */
export async function freshAnswers(command: string, pages: PageLine[], weights: Report['weights'] = []) {
  const input = JSON.stringify([command, pages, weights]);
  if (!freshAnswersByInput.has(input)) {
    const [node] = await startNodes(command, [scratch()]);
    expect(await importPages(node, pages)).toBe(true);
    for (const weight of weights) await post(node, '/weights', weight);
    await waitUntil(node, 'settled');
    freshAnswersByInput.set(input, await answersOf(node));
    await node.stop('SIGKILL');
  }
  return freshAnswersByInput.get(input)!;
}

/** Checks that the nodes hold what the release reported, and that they answer as a fresh import does. */
export async function expectUpgraded(command: string, nodes: RunningDaemon[], expected: Expected): Promise<void> {
  const { members, pages, removed } = expected;
  await rookeryJson(['status', '--data', nodes[0].data, '--wait', '--timeout', '60'], runningAs(command));
  // A later release may report more fields, but not more or fewer elements.
  expect(await contentsOf(nodes)).toMatchObject({ members, pages });
  for (const url of removed) {
    expect(await get(nodes[0], '/why', { url })).toMatchObject({
      indexed: false,
      reason: expect.stringMatching(/removed/),
    });
  }
  for (const [i, node] of nodes.entries()) {
    const visible = pages.filter((page) => i === 0 || page.private !== true);
    expect(await answersOf(node)).toEqual(await freshAnswers(command, visible, members[i].weights));
    expect(await post(node, '/doctor')).toMatchObject({ findings: [], notes: [] });
    const { upgrade } = await get<NodeStatus>(node, '/status');
    expect(upgrade).toEqual({ outdated: [] });
    expect(JSON.parse(readFileSync(join(node.data, 'rookery.json'), 'utf8'))).toMatchObject({ format: FORMAT });
  }
}

/** Resumes a lone node's paused job, which must fetch only what was queued, under the remembered settings. */
export async function expectJobResumes(node: RunningDaemon, site: Site, { members: [report] }: Expected) {
  const [{ id, pages, queued }] = report.jobs;
  expect(site.log).toEqual([]);
  Object.assign(site.routes, FETCHED, QUEUED);
  await post(node, `/jobs/${id}/resume`);
  await expect
    .poll(() => get<FixtureJob>(node, `/jobs/${id}`), { timeout: 60_000 })
    .toMatchObject({ state: 'finished', sharing: 'shared', pages: pages + queued });
  const requests = site.log.filter(({ path }) => path in site.routes);
  expect(requests.map(({ path }) => path).sort()).toEqual(Object.keys(QUEUED));
  for (const { headers } of requests) expect(headers['user-agent']).toContain(CONTACT);
}
