import { type Crawler, hostOf } from '../../crawl/mod.js';
import { PARTITIONS } from '../../index/mod.js';
import { Part, RecordKind } from '../../protocol/mod.js';
import type { Core } from '../core.js';
import type { HostHolding, HostWork, WorkReport } from './contract.js';
import type { JobBook } from './job-book.js';

const MAX_ROWS = 10_000;

/** What this node has fetched for the swarm, and what it holds for it. Private jobs and pages are no part of that. */
export async function reportWork(core: Core, crawler: Crawler, book: JobBook): Promise<WorkReport> {
  const [fetched, held] = await Promise.all([fetchedHere(crawler, book), heldHere(core)]);
  return {
    peerId: core.swarm.self,
    fetched: fetched.sort((a, b) => b.fetched - a.fetched).slice(0, MAX_ROWS),
    held: held.sort((a, b) => b.pages - a.pages).slice(0, MAX_ROWS),
    complete: fetched.length <= MAX_ROWS && held.length <= MAX_ROWS,
  };
}

async function fetchedHere(crawler: Crawler, book: JobBook): Promise<HostWork[]> {
  const rows: HostWork[] = [];
  for (const { id, owner } of book.all()) {
    for await (const { host, fetched, bytes, pages, queued } of crawler.work(id)) {
      if (rows.push({ host, job: id, owner, fetched, bytes, pages, queued }) > MAX_ROWS) return rows;
    }
  }
  return rows;
}

async function heldHere({ shared: { pages } }: Core): Promise<HostHolding[]> {
  const rows = new Map<string, HostHolding>();
  for (let partition = 0; partition < PARTITIONS; partition++) {
    for (const { id, part } of await pages.versions(partition)) {
      const record = part === Part.record ? pages.record(id) : undefined;
      if (record?.header.kind !== RecordKind.page) continue;
      const host = hostOf(record.header.url);
      const key = `${host} ${record.signer}`;
      const row = rows.get(key);
      if (row) row.pages++;
      else if (rows.size <= MAX_ROWS) rows.set(key, { host, by: record.signer, pages: 1 });
    }
  }
  return [...rows.values()];
}
