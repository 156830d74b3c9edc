import { resemblance } from '../analysis/sketch.js';
import { adjusted, type Candidate, compareCandidates } from './candidate.js';

/** Pages with different titles are versions of each other only if they share this much of their text. */
const MIN_RESEMBLANCE = 0.3;

/** This is what a page's address says about its version. */
export interface PageVersion {
  /** The versions of one document share this key. */
  document: string;
  kind: 'plain' | 'channel' | 'number' | 'commit';
  label: string;
}

/** The index knows nothing of the structure of URLs, so its caller says how they name versions. */
export interface VersionScheme<Version extends PageVersion> {
  versionOf(url: string): Version;
  /** Sorts the version to prefer first. */
  compareVersions(a: Version, b: Version): number;
}

interface VersionedPage<Item, Version> {
  page: Item;
  version: Version;
}

/** Returns the words of a query that could name a version, without the `v` of `v2`. */
function labelsIn(query: string): string[] {
  const words = query.toLowerCase().match(/[\p{L}\d]+(?:[.-][\p{L}\d]+)*/gu) ?? [];
  return words.map((word) => word.replace(/^v(?=\d)/, ''));
}

/** Returns 2 if the query names the version, 1 if it names its series, as `2` does for `2.1`, and otherwise 0. */
function namedBy(labels: string[], { kind, label }: PageVersion): number {
  if (labels.includes(label)) return 2;
  if (kind === 'commit') return Number(labels.some((word) => word.length >= 7 && label.startsWith(word)));
  return Number(kind === 'number' && labels.some((word) => label.startsWith(`${word}.`)));
}

/** Addresses can look like versions by chance, as the sections `/1.1/` and `/1.2/` do, so the pages must agree too. */
function isSameDocument(a: VersionedPage<Candidate, PageVersion>, b: VersionedPage<Candidate, PageVersion>): boolean {
  const kinds = [a.version.kind, b.version.kind];
  if (kinds.every((kind) => kind === 'plain')) return false;
  if (kinds.includes('channel') && kinds.every((kind) => kind === 'channel' || kind === 'commit')) return true;
  const [first, second] = [a.page.evidence.summary, b.page.evidence.summary];
  return first.titleKey === second.titleKey || resemblance(first.sketch, second.sketch) >= MIN_RESEMBLANCE;
}

function hasWordsOf({ evidence }: Candidate, other: Candidate): boolean {
  const { counts } = other.evidence;
  return counts.every((fields, word) => !fields.some(Boolean) || (evidence.counts[word]?.some(Boolean) ?? false));
}

/** Groups the pages of each tier that are versions of one document. Each group starts with its best page. */
function versionGroups<Item extends Candidate, Version extends PageVersion>(
  pages: readonly Item[],
  scheme: VersionScheme<Version>,
): VersionedPage<Item, Version>[][] {
  const byDocument = new Map<string, VersionedPage<Item, Version>[][]>();
  const members = pages
    .toSorted(compareCandidates)
    .map((page) => ({ page, version: scheme.versionOf(page.evidence.summary.url) }));
  if (members.every(({ version }) => version.kind === 'plain')) return members.map((member) => [member]);
  for (const member of members) {
    const key = `${member.page.tier} ${member.version.document}`;
    const groups = byDocument.get(key) ?? [];
    byDocument.set(key, groups);
    const group = groups.find((each) => each.some((other) => isSameDocument(member, other)));
    if (group) group.push(member);
    else groups.push([member]);
  }
  return [...byDocument.values()].flat();
}

/** Returns a group in the order in which to show it. A version that lacks a word of the best match cannot pass it. */
function inOrder<Item extends Candidate, Version extends PageVersion>(
  group: VersionedPage<Item, Version>[],
  query: string,
  scheme: VersionScheme<Version>,
): VersionedPage<Item, Version>[] {
  const labels = labelsIn(query);
  const claim = ({ page, version }: VersionedPage<Item, Version>): number =>
    2 * namedBy(labels, version) + Number(hasWordsOf(page, group[0].page));
  return group.toSorted((a, b) => claim(b) - claim(a) || scheme.compareVersions(a.version, b.version));
}

/**
 * Gives the best score among the versions of a document to the one that the query names, or else to the newest. The
 * others count half, and follow from newer to older.
 */
export function preferNewest<Item extends Candidate, Version extends PageVersion>(
  window: readonly Item[],
  query: string,
  scheme: VersionScheme<Version>,
): Item[] {
  return versionGroups(window, scheme).flatMap((group) => {
    if (group.length === 1) return group[0].page;
    const [first, ...others] = inOrder(group, query, scheme);
    let ceiling = group[0].page.score;
    const shown = adjusted(first.page, 'preferred version', ceiling);
    const rest = others.map(({ page, version }) => {
      if (scheme.compareVersions(version, first.version) === 0) return page;
      ceiling = Math.max(0, Math.min(ceiling - 1, Math.floor(page.score / 2)));
      return adjusted(page, 'other version', ceiling);
    });
    return [shown, ...rest];
  });
}

/** Counts the pages of a window that are further versions of a better page. */
export function surplusVersions<Version extends PageVersion>(
  window: readonly Candidate[],
  scheme: VersionScheme<Version>,
): number {
  const surplus = versionGroups(window, scheme).flatMap(([best, ...others]) =>
    others.filter(({ version }) => scheme.compareVersions(version, best.version) !== 0),
  );
  return surplus.length;
}

/** Returns those of the `further` pages that are the version to show of some page in the window. */
export function preferredAmong<Item extends Candidate, Version extends PageVersion>(
  window: readonly Item[],
  further: readonly Item[],
  query: string,
  scheme: VersionScheme<Version>,
): Item[] {
  const inWindow = new Set(window);
  return versionGroups([...window, ...further], scheme)
    .filter((group) => group.some(({ page }) => inWindow.has(page)))
    .map((group) => inOrder(group, query, scheme)[0].page)
    .filter((page) => !inWindow.has(page));
}
