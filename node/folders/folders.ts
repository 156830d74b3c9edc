import { Mutex } from 'async-mutex';
import { FORMATS } from '../../crawl/mod.js';
import { sleep } from '../../protocol/mod.js';
import type { PageRepository } from '../pages/repository.js';
import type { Publisher } from '../replication/publisher.js';
import { NodeError } from '../runtime/errors.js';
import { fileUrlOf, readFileAddress, shownAddress } from '../runtime/file-url.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { Store, World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { asDirectory, diskFault, listDirectory, readOrdinaryFile, realUrlOf } from './disk.js';
import { whyNotSelected } from './explain-file.js';
import { FileIndexer } from './file-indexer.js';
import { type FileQuery, readFileQuery } from './file-queries.js';
import { FileTable } from './file-table.js';
import { eraseFolder, readFolders, type SavedFolder, saveFolder } from './folder-list.js';
import type { ScannerParts } from './folder-scanner.js';
import { type FolderRemoval, folderStatus, type FolderStatus } from './folder-status.js';
import { FollowedFolder } from './followed-folder.js';
import { typeOfFile } from './selection.js';

const MAX_FOLDERS = 100;
const POLL_MS = 20;
/** A command that waits longer than this for changed files says so. */
const PATIENCE_MS = 3000;

type FolderSettings = Pick<NodeSettings, 'dataFolder' | 'watchesFolders' | 'maxDiskBytes'>;

/** Keeps a private page for each document in the operator's folders. */
export class Folders {
  private readonly followed = new Map<string, FollowedFolder>();
  private readonly edits = new Mutex();
  private readonly parts: ScannerParts;
  private stopped = false;

  private constructor(
    private readonly world: World,
    private readonly settings: FolderSettings,
    private readonly list: Store,
    private readonly own: Pick<PageRepository, 'indexed'>,
    files: Pick<ScannerParts, 'table' | 'indexer' | 'dataFolder'>,
  ) {
    this.parts = { ...files, rootOf: (url) => this.rootOf(url), save: (root, saved) => saveFolder(list, root, saved) };
  }

  static async open(
    world: World,
    settings: FolderSettings,
    own: PageRepository,
    publisher: Publisher,
  ): Promise<Folders> {
    const list = await section(world.store, 'folders');
    const table = await FileTable.open(await section(world.store, 'folderFiles'), own.pages);
    const indexer = new FileIndexer(world, settings.maxDiskBytes, table, publisher);
    const dataFolder = settings.dataFolder && asDirectory(await realUrlOf(fileUrlOf(settings.dataFolder)));
    const folders = new Folders(world, settings, list, own, { table, indexer, dataFolder });
    for (const [root, saved] of await readFolders(list)) folders.follow(root, saved);
    return folders;
  }

  get busy(): boolean {
    return this.parts.indexer.busy || [...this.followed.values()].some(({ busy }) => busy);
  }

  /** Counts the files that have been parsed since the node started. */
  get parsed(): number {
    return this.parts.indexer.parsed;
  }

  /** Has a node that watches its folders look at all of them, as it must after a start or a restore. */
  scan(): void {
    if (this.settings.watchesFolders) for (const folder of this.followed.values()) folder.scanWhole();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all([this.parts.indexer.stop(), ...[...this.followed.values()].map((folder) => folder.stop())]);
  }

  status(): FolderStatus[] {
    return [...this.followed.keys()].sort().map((root) => folderStatus(this.followed.get(root)!, this.parts.indexer));
  }

  /** Starts to follow a folder. If it is followed already, the files that could not be read are tried again. */
  add(path: string): Promise<FolderStatus> {
    return this.edits.runExclusive(async () => {
      const root = await this.checkedRoot(path);
      const folder = this.followed.get(root) ?? (await this.begin(root, { mounts: [] }));
      const typed = asDirectory(addressOf(path));
      // A link may have led to another folder before.
      for (const { scanner } of this.followed.values()) if (scanner.alias === typed) await scanner.setAlias(undefined);
      if (typed !== root) await folder.scanner.setAlias(typed);
      for (const row of folder.scanner.rows()) if (row.problem !== undefined) row.stamp = '';
      folder.scanWhole();
      return folderStatus(folder, this.parts.indexer);
    });
  }

  /** Says how one folder stands, and `within` which other followed folder it lies. */
  async describe(path: string): Promise<{ status: FolderStatus; within?: string }> {
    const folder = await this.folderAt(path);
    const outer = this.rootOf(folder.root.slice(0, -1));
    return { status: folderStatus(folder, this.parts.indexer), within: outer && shownAddress(outer) };
  }

  /** Stops following a folder, and removes its pages unless it lies `within` another. No file is touched. */
  remove(path: string): Promise<FolderRemoval> {
    return this.edits.runExclusive(async () => {
      const folder = await this.folderAt(path);
      const { root } = folder;
      const { table, indexer } = this.parts;
      const rows = folder.scanner.rows();
      const stopped = folder.stop();
      this.followed.delete(root);
      const outer = this.followed.get(this.rootOf(root) ?? '');
      if (outer) outer.scanWhole();
      else indexer.remove(rows);
      await stopped;
      // The folder leaves the list last, so that a crash leaves no page outside the folders.
      await this.until(() => !indexer.isRemoving && !outer?.busy);
      if (this.stopped) throw new NodeError('stopping', 'the node is stopping; start it and try again');
      await eraseFolder(this.list, root);
      await this.own.indexed();
      const removed = rows.filter(({ url, hasPage }) => hasPage && table.get(url) === undefined).length;
      return { path: shownAddress(root), removed, within: outer && shownAddress(outer.root) };
    });
  }

  /** Takes over the file pages that a backup brings back, and follows the folders of that backup in which they lie. */
  adopt(urls: string[], folders: ReadonlyMap<string, SavedFolder>): Promise<void> {
    return this.edits.runExclusive(async () => {
      const { table } = this.parts;
      for (const [root, saved] of folders) {
        if (!this.followed.has(root) && urls.some((url) => url.startsWith(root))) await this.begin(root, saved);
      }
      const restored = { stamp: '', digest: undefined, hasPage: true };
      const rows = urls.map((url) => Object.assign(table.get(url) ?? table.add(url), restored));
      await table.save(rows);
    });
  }

  /**
   * Resolves when every change that is known can be searched, or when the signal fires. A node that watches nothing
   * knows of no change, so it scans its folders first.
   */
  async upToDate(signal?: AbortSignal): Promise<void> {
    if (this.followed.size === 0) return;
    if (!this.settings.watchesFolders && !this.busy) for (const folder of this.followed.values()) folder.scanWhole();
    await this.until(() => !this.busy, signal);
    if (!signal?.aborted) await this.own.indexed();
  }

  /** A node that runs for one command reads the changes since its last run before it answers. */
  async beforeAnswering(signal?: AbortSignal): Promise<void> {
    if (this.settings.watchesFolders || this.followed.size === 0) return;
    const cancel = this.world.clock.after(PATIENCE_MS, () =>
      this.world.log.warn(
        {},
        'changed files are read first; a node that runs ("rookery start") reads them as they change',
      ),
    );
    await this.upToDate(signal).finally(cancel);
  }

  readQuery(query: string): FileQuery | undefined {
    const folders = [...this.followed.values()].flatMap(({ root, scanner: { alias } }) =>
      alias ? [root, alias] : root,
    );
    return readFileQuery(query, folders, (url) => this.withoutAlias(url));
  }

  /** Says whether a file is indexed, and if not, what keeps it out. */
  async explain(address: string): Promise<{ url: string; indexed: boolean; reason: string }> {
    await this.beforeAnswering();
    const typed = this.withoutAlias(address);
    const url = this.rootOf(asDirectory(typed)) ? typed : await realUrlOf(typed).catch(() => typed);
    const folder = this.followed.get(this.rootOf(asDirectory(url)) ?? '');
    if (folder === undefined) {
      return { url, indexed: false, reason: 'It is in no followed folder. Add one with "rookery folder add PATH".' };
    }
    const { hasPage = false, problem } = this.parts.table.get(url) ?? {};
    const { missing } = folder.scanner;
    const usual = hasPage ? `It is in the followed folder ${shownAddress(folder.root)}.` : 'It waits to be read.';
    const reason =
      (missing && `Its folder is missing: ${missing}.`) ??
      (problem && `It cannot be read: ${problem.replace(/\.$/, '')}.`) ??
      (await whyNotSelected(url, folder.root, this.parts.dataFolder));
    return { url, indexed: hasPage, reason: reason ?? usual };
  }

  requireIndexed(url: string): void {
    if (this.rootOf(url) === undefined || this.parts.table.get(url)?.hasPage !== true) {
      throw new NodeError('not-found', 'that is no indexed file of a followed folder; search for it again');
    }
  }

  /** Returns the bytes of a file that has a page. No other file can be had, whatever the URL says. */
  async readFile(url: string): Promise<Buffer> {
    this.requireIndexed(url);
    const content = await readOrdinaryFile(url, FORMATS[typeOfFile(url)!].maxBytes).catch(diskFault);
    if (typeof content !== 'string' && 'body' in content) return content.body;
    const cause = typeof content === 'string' ? content : content.tooLarge;
    throw new NodeError(
      'not-found',
      `${shownAddress(url)} cannot be opened, as ${cause}; its stored copy has its text`,
    );
  }

  private rootOf(url: string): string | undefined {
    let innermost: string | undefined;
    for (const root of this.followed.keys())
      if (url.startsWith(root) && root.length > (innermost?.length ?? 0)) innermost = root;
    return innermost;
  }

  /** Replaces the link by which a folder was added with the folder's own URL, which its pages have. */
  private withoutAlias(url: string): string {
    const directory = asDirectory(url);
    let innermost = { length: this.rootOf(directory)?.length ?? 0, url };
    for (const { root, scanner } of this.followed.values()) {
      const { alias = '' } = scanner;
      if (directory.startsWith(alias) && alias.length > innermost.length) {
        innermost = { length: alias.length, url: root + url.slice(alias.length) };
      }
    }
    return innermost.url;
  }

  private async folderAt(path: string): Promise<FollowedFolder> {
    const typed = this.withoutAlias(asDirectory(addressOf(path)));
    const folder =
      this.followed.get(typed) ?? this.followed.get(asDirectory(await realUrlOf(typed).catch(() => typed)));
    if (folder !== undefined) return folder;
    throw new NodeError('not-found', `${path} is not a followed folder; "rookery folder list" names those`);
  }

  private async checkedRoot(path: string): Promise<string> {
    const refusal = (cause: string): NodeError => new NodeError('bad-request', `${path} cannot be added: ${cause}`);
    const typed = addressOf(path);
    const root = await realUrlOf(typed)
      .then(asDirectory)
      .then(async (real) => (await listDirectory(real)) && real)
      .catch((error: unknown) => {
        throw refusal(diskFault(error));
      });
    const { dataFolder } = this.parts;
    if (dataFolder !== undefined && root.startsWith(dataFolder)) throw refusal("it is the node's own data folder");
    if (this.followed.size < MAX_FOLDERS || this.followed.has(root)) return root;
    throw refusal(`a node follows at most ${MAX_FOLDERS} folders; add one that holds several of them`);
  }

  private async begin(root: string, saved: SavedFolder): Promise<FollowedFolder> {
    await saveFolder(this.list, root, saved);
    const outer = this.followed.get(this.rootOf(root) ?? '');
    const folder = this.follow(root, saved);
    // The outer folder gives up its watches in the new one.
    outer?.scanWhole();
    return folder;
  }

  private follow(root: string, saved: SavedFolder): FollowedFolder {
    const folder = new FollowedFolder(this.world, root, saved, this.parts, this.settings.watchesFolders);
    this.followed.set(root, folder);
    return folder;
  }

  private async until(isDone: () => boolean, signal?: AbortSignal): Promise<void> {
    while (!isDone() && !this.stopped && !signal?.aborted) await sleep(this.world.clock, POLL_MS, signal);
  }
}

function addressOf(path: string): string {
  const url = readFileAddress(path);
  if (url === undefined) throw new NodeError('bad-request', `${path} is not a whole path; start it with / or ~/`);
  return url;
}
