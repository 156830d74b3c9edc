import { figure } from '../runtime/figures.js';
import { splitFileUrl } from '../runtime/file-url.js';
import type { DirectoryWatches } from './directory-watches.js';
import { type DirectoryListing, diskFault, identityOf, isGone, listDirectory, stampOf, statsOf } from './disk.js';
import type { FileIndexer } from './file-indexer.js';
import { type FileRow, type FileTable, MAX_FILES } from './file-table.js';
import type { SavedFolder } from './folder-list.js';
import { IgnoreRules } from './ignore-rules.js';
import { whyLeftOut } from './selection.js';

const STATS_AT_ONCE = 64;
const UNMOUNTED = 'it is empty, and is not the folder that was there before; its disk may not be mounted';
const INNER_UNMOUNTED = 'the disk that was mounted here is not there now, and its pages are kept';
const TOO_MANY = `some of its files are left out, as a node follows at most ${figure(MAX_FILES)}`;

export interface ScannerParts {
  table: FileTable;
  indexer: FileIndexer;
  dataFolder: string | undefined;
  /** Returns the innermost followed folder in which a URL lies. Only that folder's scanner deals with the URL. */
  rootOf: (url: string) => string | undefined;
  save: (root: string, saved: SavedFolder) => Promise<void>;
}

/** Says which entries of a directory may have changed. */
export interface DirectoryChange {
  /** The system has reported a change to the entries of these escaped names. */
  names: ReadonlySet<string>;
  /** Anything in the directory or below it may have changed too. */
  deep: boolean;
}

export const ANY_CHANGE: DirectoryChange = { names: new Set(), deep: true };

interface KnownDirectory {
  /** These are the rules that its entries are judged by. They are absent until it has been listed. */
  rules?: IgnoreRules;
  device?: bigint;
  children: Set<string>;
}

/**
 * Compares one folder on disk with the table of files, and hands the differences to the indexer. A page is removed only
 * when a directory was listed and lacks it. A directory that cannot be listed proves nothing, so its pages are kept.
 */
export class FolderScanner {
  /** While the folder itself is not there, this says what is wrong. */
  missing: string | undefined;
  /** Maps each directory that could not be read to the cause. */
  readonly problems = new Map<string, string>();
  private readonly directories = new Map<string, KnownDirectory>();
  private closed = false;

  constructor(
    readonly root: string,
    private saved: SavedFolder,
    private readonly parts: ScannerParts,
    readonly watches: DirectoryWatches | undefined,
  ) {}

  get alias(): string | undefined {
    return this.saved.alias;
  }

  setAlias(alias: string | undefined): Promise<void> {
    this.saved = { ...this.saved, alias };
    return this.parts.save(this.root, this.saved);
  }

  knows(directory: string): boolean {
    return this.directories.has(directory);
  }

  rows(under: string = this.root): FileRow[] {
    return this.parts.table.within((directory) => this.owns(directory, under));
  }

  /** No watch reports that a disk was mounted, or that a parent of the folder was renamed, so this looks for both. */
  async hasMoved(): Promise<boolean> {
    if (this.missing !== undefined) return true;
    if ((await statsOf(this.root).then(identityOf, () => undefined)) !== this.saved.identity) return true;
    for (const mount of this.saved.mounts.filter((each) => this.problems.get(each) === INNER_UNMOUNTED)) {
      const devices = await Promise.all([mount, splitFileUrl(mount)[0]].map(statsOf)).catch(() => []);
      if (devices[0]?.dev !== devices[1]?.dev) return true;
    }
    return false;
  }

  /** `between` is awaited before each further directory, so that a long scan can let other changes go first. */
  async scan(directory: string, change: DirectoryChange, between?: () => Promise<void>): Promise<void> {
    const inner = await this.visit(directory, change);
    // Only the parent's listing can tell a deleted directory from one whose disk has gone.
    if (inner === 'gone') return this.scan(splitFileUrl(directory)[0], { names: new Set(), deep: false }, between);
    const mayHaveStrays = change.deep || inner.length > 0;
    for (let next = inner.pop(); next !== undefined; next = inner.pop()) {
      await between?.();
      const further = await this.visit(next, ANY_CHANGE);
      if (further !== 'gone') for (const child of further) inner.push(child);
    }
    if (mayHaveStrays) this.remove(this.parts.table.within((each) => this.owns(each, directory) && this.isStray(each)));
  }

  close(): void {
    this.closed = true;
    this.forget(this.root);
  }

  private owns(directory: string, under: string = this.root): boolean {
    return !this.closed && directory.startsWith(under) && this.parts.rootOf(directory) === this.root;
  }

  /** Reads one directory, and returns the subdirectories that must be scanned whole. */
  private async visit(directory: string, change: DirectoryChange): Promise<string[] | 'gone'> {
    const isRoot = directory === this.root;
    if (!this.owns(directory) || (!isRoot && !this.knows(directory))) return [];
    const known = this.know(directory);
    const parent = isRoot ? undefined : this.directories.get(splitFileUrl(directory)[0]);
    // The watch comes first, so that no change falls between it and the listing.
    this.watches?.renew(directory);
    const deep = change.deep || known.rules === undefined || this.problems.has(directory);
    let listing: DirectoryListing;
    let { rules } = known;
    try {
      listing = await listDirectory(directory);
      if (deep || !rules) rules = await (parent?.rules ?? (await IgnoreRules.above(directory))).enter(directory);
    } catch (error) {
      if (isRoot) return this.noteMissing(diskFault(error));
      this.problems.set(directory, diskFault(error));
      return isGone(error) ? 'gone' : [];
    }

    const { files, children } = this.select(directory, listing, rules);
    const isMounted = parent !== undefined && listing.device !== parent.device;
    if (files.size + children.size === 0) {
      if (isRoot && listing.identity !== this.saved.identity && this.hasRows(directory))
        return this.noteMissing(UNMOUNTED);
      if (!isMounted && this.keepsMount(directory)) return [];
    }
    await this.remember(directory, listing, isMounted);
    if (!this.owns(directory)) return [];
    this.problems.delete(directory);
    if (isRoot) this.missing = undefined;

    const earlier = known.children;
    Object.assign(known, { rules, device: listing.device, children });
    for (const child of children) this.know(child);
    const lost = [...earlier].filter((child) => !children.has(child));
    for (const child of lost) this.forget(child);
    if (lost.length > 0)
      this.remove(this.parts.table.within((each) => this.owns(each, directory) && this.isStray(each)));
    await this.compareFiles(directory, files, { names: change.names, deep });
    const isNamed = (child: string): boolean => change.names.has(child.slice(directory.length, -1));
    return [...children].filter((child) => deep || !earlier.has(child) || isNamed(child));
  }

  private select(
    directory: string,
    { entries }: DirectoryListing,
    rules: IgnoreRules,
  ): Record<'files' | 'children', Set<string>> {
    const [files, children] = [new Set<string>(), new Set<string>()];
    for (const [name, kind] of entries) {
      const url = directory + name + (kind === 'directory' ? '/' : '');
      if (whyLeftOut(url, kind, rules, this.parts.dataFolder) !== undefined) continue;
      if (kind === 'file') files.add(url);
      else if (this.owns(url)) children.add(url);
    }
    return { files, children };
  }

  private async compareFiles(directory: string, files: Set<string>, { names, deep }: DirectoryChange): Promise<void> {
    const { table, indexer } = this.parts;
    indexer.remove([...(table.directories.get(directory)?.values() ?? [])].filter(({ url }) => !files.has(url)));
    const unsure: FileRow[] = [];
    for (const url of files) {
      const row = table.get(url) ?? (table.size < MAX_FILES ? table.add(url) : undefined);
      if (row === undefined) this.problems.set(directory, TOO_MANY);
      // A reported change counts whatever the stamp says, since two writes may fall into one tick of the disk's clock.
      else if (names.has(url.slice(directory.length))) indexer.read(row, this.root, 'edited');
      else if (indexer.isDue(row)) continue;
      else if (row.stamp === '' && (deep || row.problem === undefined)) indexer.read(row, this.root, 'found');
      else if (deep) unsure.push(row);
    }
    for (let at = 0; at < unsure.length && !this.closed; at += STATS_AT_ONCE) {
      const checks = unsure.slice(at, at + STATS_AT_ONCE).map(async (row) => {
        if ((await statsOf(row.url).then(stampOf, () => '')) !== row.stamp) indexer.read(row, this.root, 'found');
      });
      await Promise.all(checks);
    }
  }

  /** Returns the rules of the nearest known directory at or above this one, if it was listed, and its child on the way. */
  private nearestListed(directory: string): { rules: IgnoreRules; child: string } | undefined {
    if (directory === this.root || this.knows(directory)) return undefined;
    const [parent] = splitFileUrl(directory);
    if (!this.knows(parent)) return this.nearestListed(parent);
    const { rules } = this.directories.get(parent)!;
    return rules && { rules, child: directory };
  }

  /** A directory is a stray if the listing of one above it shows that it has gone, or is now left out. */
  private isStray(directory: string): boolean {
    return this.nearestListed(directory) !== undefined;
  }

  /** Some systems delete the mount point of a disk that is taken out, so a mount's pages stay unless it is left out. */
  private remove(rows: FileRow[]): void {
    const absent = this.saved.mounts.filter((mount) => {
      const above = this.nearestListed(mount);
      if (above === undefined) return false;
      this.problems.delete(mount);
      return whyLeftOut(above.child, 'directory', above.rules) === undefined && this.keepsMount(mount);
    });
    this.parts.indexer.remove(rows.filter(({ url }) => !absent.some((mount) => url.startsWith(mount))));
  }

  /** Reports an absent disk, if one with pages was mounted at this directory. */
  private keepsMount(directory: string): boolean {
    if (!this.saved.mounts.includes(directory) || !this.hasRows(directory)) return false;
    this.problems.set(directory, INNER_UNMOUNTED);
    return true;
  }

  private hasRows(under: string): boolean {
    return [...this.parts.table.directories.keys()].some((directory) => this.owns(directory, under));
  }

  private async remember(directory: string, { identity }: DirectoryListing, isMounted: boolean): Promise<void> {
    const { mounts } = this.saved;
    if (directory === this.root && identity !== this.saved.identity) this.saved = { ...this.saved, identity };
    else if (isMounted === mounts.includes(directory)) return;
    else
      this.saved = {
        ...this.saved,
        mounts: isMounted ? [...mounts, directory] : mounts.filter((at) => at !== directory),
      };
    if (!this.closed) await this.parts.save(this.root, this.saved);
  }

  private noteMissing(cause: string): [] {
    this.forget(this.root);
    this.problems.clear();
    this.missing = cause;
    return [];
  }

  private know(directory: string): KnownDirectory {
    const known = this.directories.get(directory) ?? { children: new Set<string>() };
    this.directories.set(directory, known);
    return known;
  }

  /** Stops watching a directory and those below it. Their pages stay. */
  private forget(directory: string): void {
    for (const child of this.directories.get(directory)?.children ?? []) this.forget(child);
    this.directories.delete(directory);
    this.problems.delete(directory);
    this.watches?.end(directory);
  }
}
