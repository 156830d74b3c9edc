import { isDeepStrictEqual } from 'node:util';
import {
  type PackedPage,
  summaryOfPacked,
  termsOfPacked,
  ANY_STEMMER,
  averageLengths,
  FIELDS,
  hashString,
  homeOf,
  type PageId,
  PARTITIONS,
  PartitionSet,
  termPartition,
} from '../../../index/mod.js';
import { type Clock, Part, sleep } from '../../../protocol/mod.js';
import type { StoredVersion } from '../../pages/page-store.js';
import type { PageRepository, Visibility } from '../../pages/repository.js';
import type { LocalShards } from '../../search/coordinator/scatter-gather.js';
import { nameOf } from './check-pages.js';
import { causeOf, type Finding, findingsFor, REBUILD } from './findings.js';

const PAGES_AT_ONCE = 16;
const STALL_MS = 60_000;
const POLL_MS = 50;
const IDLE_TIMEOUT_MS = 10_000;
const ANCHORS = FIELDS.indexOf('anchors');

/**
 * Analyses each stored page again and compares that with the index. Pages that change meanwhile are passed over, and so
 * are partitions that are not `held` before and after.
 */
export async function checkIndex(
  clock: Clock,
  repository: PageRepository,
  visibility: Visibility,
  held: () => PartitionSet,
  signal: AbortSignal,
): Promise<Finding[]> {
  const { pages, index } = repository;
  const partitions = held();
  const heads = Array.from({ length: PARTITIONS }, (_, partition) => pages.summary(partition).head);
  const wrong = new Set<PageId>();
  try {
    await caughtUp(clock, repository);
    // This maps each indexed page to the sum of its terms' hashes.
    const indexed = new Map(index.ids(partitions).map((id) => [id, 0]));
    await index.scan(partitions, averagesOf(repository), (term, id) =>
      indexed.set(id, (indexed.get(id) ?? 0) + hashString(term)),
    );
    for (const partition of partitions) {
      const live = (await pages.versions(partition)).filter((version) => version.live);
      for (let from = 0; from < live.length; from += PAGES_AT_ONCE) {
        signal.throwIfAborted();
        const compared = live.slice(from, from + PAGES_AT_ONCE).map(async (version) => {
          if (!(await agrees(repository, version, indexed.get(version.id)))) wrong.add(version.id);
          indexed.delete(version.id);
        });
        await Promise.all(compared);
      }
    }
    for (const id of indexed.keys()) wrong.add(id);
  } catch (error) {
    signal.throwIfAborted();
    return [unreadable(`${visibility} index`, error)];
  }
  const cases: string[] = [];
  const stillHeld = held();
  for (const id of wrong) {
    const changed = [Part.record, Part.profile].some(
      (part) => (pages.version(id, part)?.position ?? 0) > heads[homeOf(id)],
    );
    if (!changed && stillHeld.has(homeOf(id))) cases.push(nameOf(pages, id));
  }
  const what = `${visibility} pages that the index lacks, keeps after their removal or has wrong`;
  return findingsFor('index', what, cases, REBUILD);
}

/**
 * Under IFG, checks that each local page's postings have the same impacts in the local term partitions as in the page
 * index. It returns undefined if postings are still in transit, so that the two cannot be compared.
 */
export async function checkTerms({ world, shared, terms, holdings }: LocalShards): Promise<Finding[] | undefined> {
  const postings = terms?.postings;
  if (terms === undefined || postings === undefined) return [];
  const { follower, source } = terms;
  const isBusy = (): boolean => shared.busy || follower.busy || source.busy;
  for (let waited = 0; isBusy(); waited += POLL_MS) {
    if (waited >= IDLE_TIMEOUT_MS) return undefined;
    await sleep(world.clock, POLL_MS);
  }
  const changes = shared.changes + follower.changes;
  const { ready } = follower;
  const averages = averagesOf(shared);
  const wrong = new Set<PageId>();
  try {
    await shared.index.scan(holdings.ready, averages, (text, id, _stemmer, impact) => {
      if (impact === 0 || !ready.has(termPartition(text))) return;
      if (postings.probe({ text, stemmers: ANY_STEMMER }, averages, [id])[0] !== impact) wrong.add(id);
    });
  } catch (error) {
    return [unreadable('term partitions', error)];
  }
  if (wrong.size > 0 && (isBusy() || shared.changes + follower.changes !== changes)) return undefined;
  const cases = [...wrong].map((id) => nameOf(shared.pages, id));
  return findingsFor('index', 'pages that the term partitions lack or have wrong', cases, REBUILD);
}

async function agrees(
  { index, analyses }: PageRepository,
  version: StoredVersion,
  termSum: number | undefined,
): Promise<boolean> {
  let page: PackedPage | undefined;
  let anchorTerms: string[];
  try {
    page = await analyses.page(version);
    anchorTerms = analyses.anchors(version.id)?.terms ?? [];
  } catch {
    // `checkPages` reports a page that cannot be read.
    return true;
  }
  if (page === undefined) return termSum === undefined;
  const { terms, lengths } = termsOfPacked(page);
  const [evidence] = index.evidence([version.id], []);
  const expected = [...new Set([...terms, ...anchorTerms])].reduce((sum, term) => sum + hashString(term), 0);
  return (
    termSum === expected &&
    evidence !== undefined &&
    isDeepStrictEqual(evidence.summary, summaryOfPacked(page)) &&
    lengths.every((length, field) => field === ANCHORS || evidence.lengths[field] === length)
  );
}

/** Waits until the index has caught up with the stored pages, and rejects if it stops making progress. */
function caughtUp(clock: Clock, repository: PageRepository): Promise<void> {
  return new Promise((resolve, reject) => {
    let cancel: () => void;
    const watch = (changes: number): void => {
      cancel = clock.after(STALL_MS, () =>
        repository.changes === changes ? reject(new Error('it takes no more pages')) : watch(repository.changes),
      );
    };
    watch(repository.changes);
    void repository.indexed(PartitionSet.ALL).then(() => resolve(cancel()));
  });
}

function averagesOf({ index }: PageRepository): number[] {
  return averageLengths(index.statistics(PartitionSet.ALL, []).totals);
}

function unreadable(what: string, error: unknown): Finding {
  return { check: 'index', problem: `the ${what} cannot be read (${causeOf(error)})`, mend: REBUILD, examples: [] };
}
