import { InLinkCounter, type InLinkSummary, NO_IN_LINKS, type PageId, unpackNumbers } from '../../index/mod.js';
import { addDigests, Part } from '../../protocol/mod.js';
import type { Entry } from '../pages/entry.js';
import type { AnchorWork } from './anchor-work.js';
import { InLinkCursor } from './in-link-table.js';
import { ENTRIES_PER_WRITE, idsIn, reviseProfile } from './link-entries.js';
import { skipIfRead } from './read-changes.js';

const STEPS = { page: 300, row: 4 };

/**
 * Works out the profiles of the stale pages, and stores those that changed. A page with more than `maxRows` in-links is
 * deferred until a call without that limit. Returns a digest of the records read and the profiles now stored.
 */
export async function writeProfiles(work: AnchorWork, maxRows: number): Promise<number> {
  const { context, assignment, tables, pacer } = work;
  const { pages } = context;
  const { state } = tables;
  const entries: Entry[] = [];
  let finished = false;
  // The tables may say that a profile is right only once it is stored.
  const flush = async (): Promise<void> => {
    assignment.requireHeld();
    await context.write(entries.splice(0));
    if (finished) await tables.commit();
    finished = false;
  };
  const cursor = new InLinkCursor(tables.store);
  try {
    for (const partition of assignment.partitions) {
      const deferred = maxRows === Infinity ? tables.blocks('deferred', partition) : [];
      const blocks = [...tables.blocks('stale', partition), ...deferred];
      let digest = pages.summary(partition).linkDigest;
      // If another worker has written profiles here, or a write was lost, any of them may be wrong.
      const unchecked = digest === state.profileDigests[partition] ? [] : await idsIn(pages, partition, pacer);
      const ids = new Set([...unchecked, ...blocks.flatMap(({ bytes }) => unpackNumbers(bytes))]);
      for (const id of Float64Array.from(ids).sort()) {
        const summary = await summarise(work, cursor, id, maxRows);
        const held = pages.version(id, Part.profile);
        const entry = summary && reviseProfile(id, held, summary);
        if (summary === undefined) tables.addId('deferred', partition, id);
        if (entry !== undefined) {
          digest = addDigests(digest, entry.stamp - (held?.stamp ?? 0));
          if (entries.push(entry) === ENTRIES_PER_WRITE) await flush();
        }
        if (pacer.spend(STEPS.page)) await pacer.pause();
      }
      for (const block of blocks) tables.remove(block);
      state.profileDigests[partition] = digest;
      finished ||= ids.size > 0;
    }
    await flush();
  } finally {
    await cursor.close();
  }
  let digest = 0;
  for (const partition of assignment.partitions) {
    // The profiles have lengthened the log, and the next epoch need not read through them.
    skipIfRead(work, partition);
    digest = addDigests(digest, addDigests(state.graphDigests[partition], state.profileDigests[partition]));
  }
  await tables.commit();
  return digest;
}

async function summarise(
  { tables, pacer }: AnchorWork,
  cursor: InLinkCursor,
  id: PageId,
  maxRows: number,
): Promise<InLinkSummary | undefined> {
  const host = tables.source(id)?.host;
  if (host === undefined) return NO_IN_LINKS;
  const counter = new InLinkCounter(host);
  let rows = 0;
  const whole = await cursor.scan(
    id,
    id,
    (row) => {
      counter.add(row);
      return ++rows <= maxRows;
    },
    (read) => (pacer.spend(read * STEPS.row) ? pacer.pause() : undefined),
  );
  return whole ? counter.finish() : undefined;
}
