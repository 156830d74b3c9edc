// Upgrades three daemons one after another, while pages are imported through them and each of them is searched.
//
// Imports alternate with pauses. An answer that is not marked partial is checked in one of two ways. At any time, the
// marker of a batch that has become searchable must find exactly that batch. A search that begins and ends within one
// pause must also give the URLs, order and scores of a lone node of the asker's build that has the same pages.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { rookery, type RunningDaemon, startDaemon } from '../support/cli.js';
import {
  type Answer,
  exportPages,
  get,
  importPages,
  isPartial,
  type Member,
  type NodeStatus,
  type PageLine,
  post,
  ranking,
  waitUntil,
} from './upgrade-api.js';
import { runningAs } from './upgrade-builds.js';
import { BATCH_PAGES, BATCH_QUERIES, batchesOf, batchOf, markerOf } from './upgrade-pages.js';

const MEMBERS = 3;
/** This only ends a run that hangs, so it leaves room for a very busy machine. */
const PATIENCE_MS = 240_000;
const CONDEMNED = ['gone', 'banned', 'distrusted'];

export interface RollOptions {
  /** The `main.js` of the old build and of the new one. */
  from: string;
  to: string;
  /** Whether the builds differ in their analyser or scoring, so that the old members must upgrade. */
  versionsDiffer: boolean;
  layout: 'ifl' | 'ifg';
  /** How many batches the swarm holds before the first upgrade. */
  initialBatches: number;
  /** An empty folder for the nodes' data. */
  folder: string;
}

export interface RollOutcome {
  counts: Record<'acknowledged' | 'same scores' | 'same pages' | 'partial' | 'while reindexing', number>;
  violations: string[];
}

interface Slot {
  name: string;
  command: string;
  node: RunningDaemon;
  /** It is false from just before the node is stopped until its successor is ready. */
  up: boolean;
  /** How many requests of this check the node is serving. It is stopped only when there are none. */
  busy: number;
  /** The last pause in which it answered every query. */
  checkedIn?: Rankings;
}

/** The right answers to `BATCH_QUERIES`, by build. */
type Rankings = Map<string, string[][]>;

export async function rollingUpgrade(options: RollOptions): Promise<RollOutcome> {
  const roll = new Roll(options);
  await roll.run().catch((error: unknown) => roll.violations.add(String(error)));
  await roll.close();
  return { counts: roll.counts, violations: [...roll.violations] };
}

class Roll {
  readonly counts = { acknowledged: 0, 'same scores': 0, 'same pages': 0, partial: 0, 'while reindexing': 0 };
  readonly violations = new Set<string>();
  private readonly started: RunningDaemon[] = [];
  private readonly references = new Map<string, RunningDaemon>();
  private readonly slots: Slot[] = [];
  /** How many batches are acknowledged and searchable. */
  private batches = 0;
  /** It is set while no import is under way. */
  private pause?: Rankings;
  private ending = false;

  constructor(private readonly options: RollOptions) {}

  async run(): Promise<void> {
    const { from, to, layout, initialBatches } = this.options;
    for (const command of [from, to]) this.references.set(command, await this.start(command));
    for (let i = 0; i < MEMBERS; i++) {
      const flags =
        i === 0 ? ['--layout', layout, '--replicas', '2'] : ['--bootstrap', this.slots[0].node.addresses[0]];
      this.slots.push({
        name: `member ${i + 1}`,
        command: from,
        node: await this.start(from, flags),
        up: true,
        busy: 0,
      });
    }
    await waitUntil(this.slots[0].node, 'settled', PATIENCE_MS);
    await this.publish(this.slots[0], batchesOf(initialBatches));
    const tasks = [this.upgradeAll(), this.keepImporting(), ...this.slots.map((slot) => this.keepSearching(slot))];
    await Promise.all(tasks.map((task) => task.finally(() => (this.ending = true))));
    await this.checkEnd();
  }

  async close(): Promise<void> {
    this.ending = true;
    await Promise.all(this.started.map((node) => node.stop('SIGKILL')));
  }

  private async start(command: string, flags: string[] = [], data = mkdtempSync(join(this.options.folder, 'data-'))) {
    const node = await startDaemon(data, flags, runningAs(command));
    this.started.push(node);
    const kill = () => void node.process.kill('SIGKILL');
    process.once('exit', kill);
    node.process.once('exit', () => process.off('exit', kill));
    if (this.ending) kill();
    return node;
  }

  private async until(goal: string, isReached: () => boolean | Promise<boolean>): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!this.ending && !(await isReached())) {
      if (Date.now() > deadline) throw new Error(`gave up waiting until ${goal}`);
      await delay(20);
    }
  }

  private async upgradeAll(): Promise<void> {
    const moreBatches = (count: number) => {
      const goal = this.batches + count;
      return this.until('more pages are imported', () => this.batches >= goal);
    };
    for (const slot of this.slots) {
      slot.up = false;
      await this.until(`${slot.name} has answered`, () => slot.busy === 0);
      // The stop falls into an import through another member, and the node misses at least one whole batch.
      await this.until('an import is under way', () => this.pause === undefined);
      const { data, addresses } = slot.node;
      await slot.node.stop();
      await moreBatches(2);
      if (this.ending) return;
      const node = await this.start(this.options.to, ['--listen', addresses[0].replace(/\/p2p\/.*/, '')], data);
      Object.assign(slot, { node, command: this.options.to, up: true });
      await moreBatches(2);
      await this.checkOutdated();
    }
  }

  private async keepImporting(): Promise<void> {
    while (!this.ending) {
      const { pause } = this;
      await this.until('every node is checked', () =>
        this.slots.every(({ up, checkedIn }) => !up || checkedIn === pause),
      );
      const running = this.slots.filter(({ up }) => up);
      if (!this.ending) await this.publish(running[this.batches % running.length], batchOf(this.batches));
    }
  }

  /** Imports the pages into the swarm and into the lone nodes, and begins a pause. */
  private async publish(slot: Slot, pages: PageLine[]): Promise<void> {
    this.pause = undefined;
    slot.busy++;
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await importPages(slot.node, pages))) {
      if (Date.now() > deadline) throw new Error(`${slot.name} does not acknowledge an import`);
    }
    this.counts.acknowledged += pages.length;
    // A member of release 0.1.0 may wait for work that only its own upgrade ends, so an upgraded one is asked.
    const waiter = this.slots.find(({ up, command }) => up && command === this.options.to) ?? slot;
    waiter.busy++;
    await waitUntil(waiter.node, 'searchable', PATIENCE_MS);
    waiter.busy--;
    slot.busy--;
    const rankings: Rankings = new Map();
    for (const [command, node] of this.references) {
      await importPages(node, pages);
      await waitUntil(node, 'searchable', PATIENCE_MS);
      rankings.set(
        command,
        await Promise.all(BATCH_QUERIES.map(async (q) => ranking(await get(node, '/search', { q })))),
      );
    }
    this.batches += pages.length / BATCH_PAGES;
    this.pause = rankings;
  }

  private async keepSearching(slot: Slot): Promise<void> {
    for (let turn = 0; !this.ending; turn++) {
      if (slot.up) {
        slot.busy++;
        await this.checkMembers(slot);
        for (const batch of [this.batches - 1, turn % this.batches]) await this.checkBatch(slot, batch);
        await this.checkRankings(slot, turn % 2 === 1);
        slot.busy--;
      }
      await delay(50);
    }
  }

  private violated(slot: Slot, what: string): void {
    this.violations.add(`${slot.name} (${slot.command === this.options.to ? 'new' : 'old'}): ${what}`);
  }

  private async checkMembers(slot: Slot): Promise<void> {
    const { peers } = await get<{ peers: Member[] }>(slot.node, '/peers');
    if (peers.length !== MEMBERS) this.violated(slot, `lists ${peers.length} members`);
    for (const { peerId, state } of peers) if (CONDEMNED.includes(state)) this.violated(slot, `${peerId} is ${state}`);
    if ((await get<NodeStatus>(slot.node, '/status')).upgrade?.reindexing) this.counts['while reindexing']++;
  }

  private async checkBatch(slot: Slot, batch: number): Promise<void> {
    const answer = await get<Answer>(slot.node, '/search', { q: markerOf(batch), match: 'all', limit: '100' });
    const urls = (pages: { url: string }[]) => pages.map(({ url }) => url).sort();
    if (isPartial(answer)) this.counts.partial++;
    else if (isDeepStrictEqual(urls(answer.results), urls(batchOf(batch)))) this.counts['same pages']++;
    else this.violated(slot, `finds ${answer.results.length} pages of batch ${batch}, with ${this.batches} imported`);
  }

  /** A search with `verify` compares replicas, which is where a member of another version might pass for a forger. */
  private async checkRankings(slot: Slot, verify: boolean): Promise<void> {
    const { pause } = this;
    for (const [i, q] of BATCH_QUERIES.entries()) {
      const answer = await get<Answer>(slot.node, '/search', { q, verify: String(verify) });
      if (answer.verification?.caught.length)
        this.violated(slot, `caught ${JSON.stringify(answer.verification.caught)}`);
      if (isPartial(answer)) this.counts.partial++;
      else if (pause === undefined || pause !== this.pause) continue;
      else if (isDeepStrictEqual(ranking(answer), pause.get(slot.command)![i])) this.counts['same scores']++;
      else this.violated(slot, `ranks "${q}" wrongly, with ${this.batches} batches imported`);
    }
    slot.checkedIn = pause;
  }

  /** Old members need not be named if their versions are the new build's. An upgraded member is never named. */
  private async checkOutdated(): Promise<void> {
    const { to, versionsDiffer } = this.options;
    const old = this.slots.filter(({ command }) => command !== to).map(({ node }) => node.peerId);
    for (const slot of this.slots.filter(({ command }) => command === to)) {
      let named: string[] | undefined;
      await this.until(`${slot.name} names exactly the members that must upgrade`, async () => {
        named = (await get<NodeStatus>(slot.node, '/status')).upgrade?.outdated;
        if (named === undefined) throw new Error(`the status of ${slot.name} has no "upgrade"`);
        return named.every((peerId) => old.includes(peerId)) && (!versionsDiffer || named.length === old.length);
      });
      const { stdout } = await rookery(['status', '--data', slot.node.data], runningAs(to));
      for (const peerId of named ?? []) if (!stdout.includes(peerId)) this.violated(slot, `does not print ${peerId}`);
    }
  }

  private async checkEnd(): Promise<void> {
    const acknowledged = batchesOf(this.batches).map(({ url }) => url);
    for (const slot of this.slots) await waitUntil(slot.node, 'settled', PATIENCE_MS);
    for (const slot of this.slots) {
      const { partial } = this.counts;
      await this.checkMembers(slot);
      for (let batch = 0; batch < this.batches; batch++) await this.checkBatch(slot, batch);
      await this.checkRankings(slot, true);
      if (this.counts.partial > partial) this.violated(slot, 'gives partial answers after the swarm has settled');
      const exported = (await exportPages(slot.node)).map(({ url }) => url);
      if (!isDeepStrictEqual(exported, acknowledged.toSorted()))
        this.violated(slot, `exports ${exported.length} pages`);
      const { findings } = await post<{ findings: unknown[] }>(slot.node, '/doctor');
      if (findings.length > 0) this.violated(slot, `the doctor finds ${JSON.stringify(findings)}`);
    }
  }
}
