import { homeOf, hostNumber, type LinkRow, outLinksOf, type PageId, pageId } from '../../index/mod.js';
import { addDigests, type OpenRecord, Part, RecordKind, unpackLinks } from '../../protocol/mod.js';
import type { AnchorWork } from './anchor-work.js';
import { InLinkCursor } from './in-link-table.js';
import { idsIn } from './link-entries.js';
import type { LinkSource } from './link-tables.js';

const CHANGES_AT_ONCE = 64;
const MAX_UNREAD = 1024;
const NO_TEXTS = { bytes: Buffer.alloc(0), start: 0, end: 0 };
const STEPS = { change: 40, record: 200, link: 10 };

/** Follows the logs of the worker's partitions, and queues the links that each changed record adds and removes. */
export async function readChanges(work: AnchorWork): Promise<void> {
  const { context, tables } = work;
  const { pages } = context;
  const { state } = tables;
  for (const id of state.unread.slice()) await readRecord(work, id);
  for (const partition of work.assignment.partitions) {
    const { head } = pages.summary(partition);
    while (!skipIfRead(work, partition) && state.cursors[partition] < head) {
      const { changes, position } = pages.changes(partition, state.cursors[partition], CHANGES_AT_ONCE);
      for (const { id, part } of changes) if (part === Part.record) await readRecord(work, id);
      state.cursors[partition] = position;
      if (work.pacer.spend(CHANGES_AT_ONCE * STEPS.change)) await work.pacer.pause();
    }
    if (skipIfRead(work, partition) || state.cursors[partition] < pages.summary(partition).head) continue;
    // The log does not name a record that vanished, as when a partition was dropped and copied again.
    await tables.commit();
    for (const id of new Set([
      ...(await tables.sourceIds(partition)),
      ...(await idsIn(pages, partition, work.pacer)),
    ])) {
      await readRecord(work, id);
    }
  }
  await tables.commit();
}

/** Moves a partition's cursor to the end of its log, if the rest of the log changes no link. Says whether it did. */
export function skipIfRead({ context, tables: { state } }: AnchorWork, partition: number): boolean {
  const { graphDigest, head } = context.pages.summary(partition);
  if (graphDigest === state.graphDigests[partition]) state.cursors[partition] = head;
  return graphDigest === state.graphDigests[partition];
}

async function readRecord(work: AnchorWork, id: PageId): Promise<void> {
  const { context, tables, pacer } = work;
  const { state } = tables;
  if (tables.pendingBytes >= context.bufferBytes) await tables.commit();
  if (pacer.spend(STEPS.record)) await pacer.pause();
  const stamp = context.pages.version(id, Part.record)?.graph;
  const old = tables.source(id);
  if (stamp === old?.stamp && !state.unread.includes(id)) return;
  const record = context.pages.record(id);
  state.unread = state.unread.filter((other) => other !== id);
  if (stamp !== undefined && record === undefined && state.unread.length < MAX_UNREAD) state.unread.push(id);

  const source = stamp === undefined ? undefined : sourceOf(stamp, record);
  const links = record && source?.host !== undefined ? outLinksOf(id, unpackLinks(record)) : new Map<PageId, string>();
  if (source?.standsFor !== old?.standsFor) await redirect(work, id, old?.standsFor, source?.standsFor);
  if (old?.host !== undefined) {
    const gone = tables.targetsOf(id).filter((target) => !links.has(target) || source?.host !== old.host);
    for (const target of gone)
      work.router.send({ target, host: old.host, source: id, path: 0, removed: true, ...NO_TEXTS });
  }
  if (source?.host !== undefined) sendLinks(work, id, source.host, links);
  if (source?.host !== old?.host) tables.addId('stale', homeOf(id), id);
  tables.setSource(id, source, [...links.keys()]);
  state.graphDigests[homeOf(id)] = addDigests(state.graphDigests[homeOf(id)], (stamp ?? 0) - (old?.stamp ?? 0));
  pacer.spend(links.size * STEPS.link);
}

function sourceOf(stamp: number, record: OpenRecord | undefined): LinkSource {
  if (record?.header.kind === RecordKind.page) return { stamp, host: hostNumber(record.header.url) };
  return record?.header.kind === RecordKind.alias ? { stamp, standsFor: pageId(record.header.target) } : { stamp };
}

function sendLinks({ router }: AnchorWork, source: PageId, host: number, links: Map<PageId, string>): void {
  const bytes = Buffer.allocUnsafe([...links.values()].reduce((most, texts) => Math.max(most, 3 * texts.length), 0));
  const row: LinkRow = { target: 0, host, source, path: 0, removed: false, bytes, start: 0, end: 0 };
  for (const [target, texts] of links) {
    row.end = bytes.write(texts);
    router.send(row, target);
  }
}

/** Takes an id's in-links back from what it stood for, and passes them on to what it stands for now. */
async function redirect(work: AnchorWork, id: PageId, from: PageId | undefined, to: PageId | undefined): Promise<void> {
  const { context, tables, router, pacer } = work;
  const { generation } = tables.state;
  const cursor = new InLinkCursor(tables.store);
  const visit = (row: LinkRow): boolean => {
    const { target, host, source, path } = row;
    if (from !== undefined) router.forward({ target, host, source, path, removed: true, ...NO_TEXTS }, from);
    if (to !== undefined) router.forward(row, to);
    return true;
  };
  const between = async (rows: number): Promise<void> => {
    if (tables.pendingBytes >= 2 * context.bufferBytes) {
      // Nothing records which of the rows have moved, so the tables cannot be used if the epoch ends here.
      tables.state.generation = 0;
      await tables.commit();
    }
    if (pacer.spend(rows * STEPS.link)) await pacer.pause();
  };
  await cursor.scan(id, id, visit, between).finally(() => cursor.close());
  tables.state.generation = generation;
}
