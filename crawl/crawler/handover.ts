import { z } from 'zod';
import { hasCredentials, hostOf, normaliseUrl } from '../url.js';
import { MAX_JAR_LENGTH } from './cookies.js';
import { PUBLIC } from './job.js';
import type { Parts } from './parts.js';
import { holdOff } from './politeness.js';
import { claimOf, type Group, KEYS, OUTDATED, type UrlRecord } from './records.js';

const PARCEL_URLS = 1000;
const PARCEL_BYTES = 1024 * 1024;
/** A URL whose links or body would not fit in a message is fetched again by its new crawler instead. */
const MAX_ITEM_BYTES = 2 * 1024 * 1024;

const count = z.number().int().nonnegative();
const text = z.string().max(MAX_JAR_LENGTH);
const name = z.string().regex(/^[\w-]{1,32}$/);
const url = text.refine((value) => normaliseUrl(value) === value && !hasCredentials(value));
const flag = z.boolean().optional();

const urlRecord = z.object({
  inlinks: count,
  cited: count.optional(),
  rank: z.number().nonnegative().optional(),
  claims: z.array(
    z.object({
      job: name,
      pass: count,
      depth: count,
      drift: count,
      hops: count,
      passed: count,
      seed: flag,
      place: count.optional(),
      counted: count.optional(),
      removed: count.optional(),
    }),
  ),
  excluded: text.optional(),
  listing: flag,
  outcome: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('page'), group: name, canonical: url.optional(), note: text.optional() }),
      z.object({ kind: z.literal('redirect'), to: url }),
      z.object({ kind: z.literal('listing'), entries: count, note: text.optional() }),
      z.object({ kind: z.literal('skipped'), reason: text }),
    ])
    .optional(),
  checked: z.number().optional(),
  failure: text.optional(),
  stale: flag,
  etag: text.optional(),
  lastModified: text.optional(),
  selection: name.optional(),
  emitted: text.optional(),
  contested: flag,
  history: z.object({ checks: z.number(), changes: z.number(), days: z.number() }).optional(),
});

const parcel = z.object({
  /** Times are spans, as the two clocks may differ. */
  waitMs: z.number(),
  reason: text.optional(),
  failures: count,
  crawlDelayMs: z.number().nonnegative().optional(),
  now: z.number(),
  /** For each job, how old a fetch may be in the round that the sender knows. */
  since: z.record(name, z.object({ round: count, time: z.number() })),
  urls: z.array(
    z.object({
      url,
      record: urlRecord,
      links: z.array(z.tuple([url, z.enum(['a', 'n', 's'])])),
      /** With the first contested member of its group in this parcel. */
      source: z
        .object({
          body: z.base64(),
          headers: z.record(text, z.string()),
          selectors: z.object({ keep: z.array(text), drop: z.array(text) }).optional(),
        })
        .optional(),
    }),
  ),
});

type Contents = z.infer<typeof parcel>;
type Item = Contents['urls'][number];

export interface Packed {
  contents: Uint8Array;
  urls: string[];
  jobs: string[];
}

/** The next part of a host's public state, if any is left. The host must have no visit. */
export async function pack(parts: Parts, host: string): Promise<Packed | undefined> {
  const { records, requests, copies, world } = parts;
  await requests.quiet(host);
  // Once a part has gone, the rest is no ground for choosing among copies.
  if (!records.host(host).leaving) await copies.settle(host);
  const urls: Item[] = [];
  const since: Contents['since'] = {};
  const groups = new Set<string>();
  let bytes = 0;
  for await (const url of records.urls(PUBLIC, host)) {
    const item = itemOf(parts, url, groups);
    for (const { job } of item.record.claims) {
      const known = records.jobs.get(job);
      if (known) since[job] = { round: known.job.round, time: known.since };
    }
    urls.push(item);
    bytes += JSON.stringify(item).length;
    if (urls.length === PARCEL_URLS || bytes >= PARCEL_BYTES) break;
  }
  if (urls.length === 0) return undefined;
  const waitMs = requests.waitFor(host);
  const { reason, failures, crawlDelayMs } = records.host(host);
  const contents: Contents = { waitMs, reason, failures, crawlDelayMs, now: world.clock.now(), since, urls };
  return {
    contents: Buffer.from(JSON.stringify(contents)),
    urls: urls.map(({ url }) => url),
    jobs: Object.keys(since),
  };
}

function itemOf({ records, links }: Parts, url: string, groupsSent: Set<string>): Item {
  const record = records.url(PUBLIC, url);
  const item: Item = { url, record, links: [...links.stored(PUBLIC, url)] };
  const group = record.outcome?.kind === 'page' && record.contested ? record.outcome.group : undefined;
  if (group !== undefined && !groupsSent.has(group)) {
    const source = records.journal.get<Group>(KEYS.group(PUBLIC, hostOf(url), group))?.source;
    const body = records.journal.getBytes(KEYS.body(PUBLIC, hostOf(url), group));
    if (source && body) item.source = { ...source, body: Buffer.from(body).toString('base64') };
  }
  if (JSON.stringify(item).length > MAX_ITEM_BYTES) {
    const claims = record.claims.map((claim) => ({ ...claim, place: claim.removed === undefined ? 0 : undefined }));
    return { url, record: { ...record, claims, outcome: undefined, stale: true }, links: [] };
  }
  if (group !== undefined) groupsSent.add(group);
  return item;
}

/** Forgets what was fetched for URLs whose results did not reach the swarm, and queues them again. */
export async function redo(parts: Parts, host: string, unpublished: () => Promise<string[]>): Promise<void> {
  const { records, frontier, copies } = parts;
  if (!records.journal.get(KEYS.host(host)) || records.host(host).guest) return;
  // The journal waits for the results that are being emitted.
  await records.journal.flush();
  for (const url of await unpublished()) {
    const record = records.url(PUBLIC, url);
    if (record.claims.length === 0) continue;
    copies.leave(PUBLIC, url, record);
    record.outcome = record.etag = record.lastModified = undefined;
    record.emitted = OUTDATED;
    record.stale = true;
    for (const claim of record.claims) if (claim.removed === undefined) frontier.put(host, url, record, claim);
    records.saveUrl(PUBLIC, url, record);
  }
  await records.journal.flush();
}

/** Forgets URLs that their new crawler has on disk. Their pages stay in the swarm. */
export function forget({ records, frontier, refresher, copies }: Parts, host: string, urls: string[]): void {
  for (const url of urls) {
    const record = records.url(PUBLIC, url);
    for (const claim of record.claims) frontier.remove(host, url, claim);
    refresher.cancel(PUBLIC, url, record);
    copies.drop(PUBLIC, url, record);
    records.journal.delete(KEYS.links(PUBLIC, url));
    records.journal.delete(KEYS.url(PUBLIC, url));
  }
  const site = records.host(host);
  site.leaving = true;
  site.contacted = undefined;
  records.saveHost(host, site);
}

/** Takes in a parcel. What this crawler has fetched itself stands. Throws if the parcel is malformed. */
export function unpack(parts: Parts, host: string, bytes: Uint8Array): void {
  const { records, world } = parts;
  const contents = parcel.parse(JSON.parse(Buffer.from(bytes).toString()));
  const now = world.clock.now();
  const skew = now - contents.now;
  const site = records.host(host);
  holdOff(site, now, contents.waitMs, contents.reason);
  site.failures = contents.failures;
  site.crawlDelayMs ??= contents.crawlDelayMs;
  records.saveHost(host, site);
  for (const [id, { round, time }] of Object.entries(contents.since)) {
    const job = records.jobs.get(id);
    if (!job || job.job.private || job.job.round !== round) continue;
    job.since = Math.min(job.since, time + skew);
    records.saveJob(job);
  }
  for (const item of contents.urls) if (hostOf(item.url) === host) adopt(parts, host, item, skew);
}

function adopt({ records, frontier, links, copies, refresher }: Parts, host: string, item: Item, skew: number): void {
  const { url, source } = item;
  const ours = records.url(PUBLIC, url);
  const fetchedHere = ours.checked !== undefined;
  const record: UrlRecord = fetchedHere ? ours : { ...item.record, claims: ours.claims, inlinks: ours.inlinks };
  if (!fetchedHere && record.checked !== undefined) record.checked += skew;
  for (const theirs of item.record.claims) {
    const job = records.jobs.get(theirs.job)?.job;
    const mine = claimOf(record, theirs.job);
    if (!job || job.private || (mine && mine.pass >= theirs.pass)) continue;
    // A claim from before this crawler was away must not hide what the job has asked for since.
    if (mine) frontier.remove(host, url, mine);
    const claim = { ...theirs, passed: 0, place: undefined };
    record.claims = [...record.claims.filter((other) => other !== mine), claim];
    if (claim.removed === undefined && (theirs.place !== undefined || fetchedHere))
      frontier.put(host, url, record, claim);
  }
  for (const claim of ours.claims) claim.counted ??= item.record.claims.find(({ job }) => job === claim.job)?.counted;
  records.saveUrl(PUBLIC, url, record);
  if (fetchedHere) return;
  if (record.checked !== undefined) refresher.schedule(PUBLIC, url, record);
  const body = source && Buffer.from(source.body, 'base64');
  copies.adopt(PUBLIC, url, record, source && body && { headers: source.headers, selectors: source.selectors, body });
  // In-links are counted anew from the links that come with each page.
  links.replace(PUBLIC, url, new Map(item.links));
}
