import { originOf, pathOf } from './url.js';

/** Describes which version of a document a URL names, as far as the URL itself tells. */
export interface UrlVersion {
  /** The versions of one document share this address, which is the URL without its version. */
  document: string;
  /** A URL that names no version is `plain`. A `channel` is a name such as `stable`, and a `commit` is a hash. */
  kind: 'plain' | 'channel' | 'number' | 'commit';
  /** This is the version as a query would name it, such as `2.1` or `latest`. */
  label: string;
  /** The version to prefer has the higher number at the first place where two of these lists differ. */
  precedence: number[];
}

type NamedVersion = Omit<UrlVersion, 'document'>;

const [COMMIT, PREVIEW, NUMBERED, MAIN_BRANCH, LATEST, STABLE, UNVERSIONED] = [0, 1, 2, 3, 4, 5, 6];
export const MAIN_BRANCHES: readonly string[] = ['main', 'master', 'trunk', 'HEAD', 'tip'];
const CHANNELS = new Map<string, number>([
  ...['dev', 'devel', 'develop', 'nightly', 'next', 'beta', 'unstable'].map((name) => [name, PREVIEW] as const),
  ...MAIN_BRANCHES.map((name) => [name.toLowerCase(), MAIN_BRANCH] as const),
  ['latest', LATEST],
  ['current', STABLE],
  ['stable', STABLE],
]);

const NUMBER =
  /^([a-z]{2,20}[-_])?(v)?(\d{1,4}(?:\.(?:\d{1,3}|x)){0,3})(?:[-.]?(dev|a|alpha|b|beta|pre|rc)\.?(\d{0,3}))?$/;
const PRERELEASES = ['dev', 'a', 'alpha', 'b', 'beta', 'pre', 'rc'];
const DOTTED_DATE = /^(?:19|20)\d\d\.(?:0\d|\d\d?\.\d\d$)/;
/** A whole number is a version only after one of these words, and no number is one after the words that follow. */
const BEFORE_A_VERSION = /^(?:docs?|documentation|manual|reference|api|versions?|ver|v)[-_]?$/;
const BEFORE_A_PART = /^(?:chapter|ch|section|sec|part|page|issue|vol|volume|lesson|exercise|unit|step|figure)s?[-_]?$/;
const VERSION_PARAMETER = /^(?:v|ver|version|release|ref|branch|tag)$/;
/** A forge shows one file in several views. The views of the second kind are about the file, and are not the file. */
const FILE_VIEW = /^(?:blob|tree|src|source|file|browse)$/;
const SECONDARY_VIEW = /^(?:blame|annotate|raw|plain|history|log|commits)$/;
const KIND_OF_REF = /^(?:branch|commit|tag)$/;
/** Precedence lists are padded to the four numbers of a version and the two of its prerelease. */
const PLACES = 4;

/** Tells whether a text could be a commit's hash, whole or abbreviated. */
export function isCommitHash(text: string): boolean {
  return /^[\da-f]{7,64}$/.test(text) && /\d/.test(text) && (text.length >= 32 || /[a-f]/.test(text));
}

/** Reads a path segment or a parameter's value as a version. `before` is the previous segment or the parameter's name. */
export function parseVersion(text: string, before: string): (NamedVersion & { prefix: string }) | undefined {
  const label = text.toLowerCase();
  const channel = CHANNELS.get(label);
  if (channel !== undefined) return { kind: 'channel', label, precedence: [channel], prefix: '' };
  if (isCommitHash(label)) return { kind: 'commit', label, precedence: [COMMIT], prefix: '' };
  const match = NUMBER.exec(label);
  if (!match) return undefined;
  const [, prefix = '', marked, digits, prerelease, serial] = match as (string | undefined)[];
  const context = prefix || before.toLowerCase();
  if (digits === undefined || BEFORE_A_PART.test(context) || DOTTED_DATE.test(digits)) return undefined;
  if (!digits.includes('.') && (digits.length > 3 || !(marked || BEFORE_A_VERSION.test(context)))) return undefined;
  // The series `3` or `3.x` stands for its newest release, so a missing number is higher than any other.
  const parts = digits.split('.');
  const numbers = Array.from({ length: PLACES }, (_, i) => (i < parts.length && parts[i] !== 'x' ? +parts[i] : 1000));
  const stage = prerelease === undefined ? [PRERELEASES.length, 0] : [PRERELEASES.indexOf(prerelease), Number(serial)];
  const precedence = [NUMBERED, ...numbers, ...stage];
  return { kind: 'number', label: label.slice(prefix.length + (marked?.length ?? 0)), precedence, prefix };
}

/** Finds the versions in a normalised URL's path and query. With several, the first decides before the others. */
export function versionOf(url: string): UrlVersion {
  const [path, query = ''] = pathOf(url).split('?', 2);
  const segments = path.split('/').filter(Boolean);
  const found: NamedVersion[] = [];
  const kept: string[] = [];
  let view: 'file' | 'secondary' | undefined;
  segments.forEach((segment, i) => {
    const isLast = i === segments.length - 1;
    const version = parseVersion(segment, segments[i - 1] ?? '');
    // `/docs/7` is more often the seventh document than the seventh version.
    if (version && !(isLast && /^\d+$/.test(segment))) {
      found.push(version);
      if (!isLast && KIND_OF_REF.test(kept.at(-1) ?? '')) kept.pop();
      if (version.prefix !== '') kept.push(version.prefix.slice(0, -1));
    } else if (!view && !isLast && found.length === 0 && (FILE_VIEW.test(segment) || SECONDARY_VIEW.test(segment))) {
      view = FILE_VIEW.test(segment) ? 'file' : 'secondary';
    } else kept.push(segment);
  });
  const pairs = query.split(/[&;]/).filter((pair) => {
    const [name, value = ''] = pair.split('=', 2);
    const version = parseVersion(value, name);
    const isRef = version?.kind === 'commit' || version?.precedence[0] === MAIN_BRANCH;
    if (!version || !(isRef || VERSION_PARAMETER.test(name))) return pair !== '';
    found.push(version);
    return false;
  });
  const { kind, label } = found.at(0) ?? { kind: 'plain', label: '' };
  const ranks = found.length > 0 ? found.flatMap(({ precedence }) => precedence) : [UNVERSIONED];
  const document = `${originOf(url)}/${kept.join('/')}?${pairs.join('&')}`;
  return { document, kind, label, precedence: [view === 'secondary' ? 0 : 1, ...ranks] };
}

/** Sorts the version to prefer first. */
export function compareVersions({ precedence: a }: UrlVersion, { precedence: b }: UrlVersion): number {
  for (let i = 0; i < a.length && i < b.length; i++) if (a[i] !== b[i]) return b[i] - a[i];
  return a.length - b.length;
}
