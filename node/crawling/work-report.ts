import { type Crawler, hostOf } from '../../crawl/mod.js';
import { RecordKind } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { PageStore } from '../pages/page-store.js';
import type { HostHolding, HostWork, WorkReport } from './contract.js';
import type { JobRegistry } from './job-registry.js';

const MAX_ROWS = 10_000;

/** Reports what this node has fetched and stores for the swarm. Private jobs and pages are left out. */
export async function reportWork(
  { self: peerId, roster }: Pick<Swarm, 'self' | 'roster'>,
  shared: PageStore,
  crawler: Crawler,
  registry: JobRegistry,
): Promise<WorkReport> {
  const [fetched, held] = await Promise.all([fetchedHere(crawler, registry), heldHere(shared)]);
  return {
    peerId,
    labels: Object.fromEntries(
      [...fetched.map(({ owner }) => owner), ...held.map(({ by }) => by)].map((id) => [id, roster.label(id)]),
    ),
    fetched: fetched.sort((a, b) => b.fetched - a.fetched).slice(0, MAX_ROWS),
    held: held.sort((a, b) => b.pages - a.pages).slice(0, MAX_ROWS),
    complete: fetched.length <= MAX_ROWS && held.length <= MAX_ROWS,
  };
}

async function fetchedHere(crawler: Crawler, registry: JobRegistry): Promise<HostWork[]> {
  const rows: HostWork[] = [];
  for (const { id, owner } of registry.all()) {
    for await (const { host, fetched, bytes, pages, queued } of crawler.countsByHost(id)) {
      if (rows.push({ host, job: id, owner, fetched, bytes, pages, queued }) > MAX_ROWS) return rows;
    }
  }
  return rows;
}

async function heldHere(pages: PageStore): Promise<HostHolding[]> {
  const rows = new Map<string, HostHolding>();
  for await (const { header, signer } of pages.records()) {
    if (header.kind !== RecordKind.page) continue;
    const host = hostOf(header.url);
    const row = rows.get(`${host} ${signer}`);
    if (row) row.pages++;
    else if (rows.size <= MAX_ROWS) rows.set(`${host} ${signer}`, { host, by: signer, pages: 1 });
  }
  return [...rows.values()];
}
