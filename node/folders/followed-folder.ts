import { BackgroundTask } from '../runtime/background-task.js';
import { shownAddress, splitFileUrl } from '../runtime/file-url.js';
import type { World } from '../runtime/world.js';
import { DirectoryWatches } from './directory-watches.js';
import type { SavedFolder } from './folder-list.js';
import { ANY_CHANGE, FolderScanner, type ScannerParts } from './folder-scanner.js';
import { IGNORE_FILE } from './ignore-rules.js';
import { isHidden, typeOfFile } from './selection.js';

/** An editor saves in several steps, and this wait lets most of them end before the directory is read. */
const SETTLE_MS = 150;
const MOVE_CHECK_MS = 2000;
/** A network disk reports no change that another machine makes, so even a watched folder is scanned now and then. */
const WATCHED_SCAN_MS = 300_000;
const UNWATCHED_SCAN_MS = 3000;
/** However large a folder is, it rests between two scans for this many times as long as the last one took. */
const REST_FACTOR = 10;
/** Linux drops events in silence once 16,384 wait, so well before that many the whole folder is scanned. */
const EVENTS_BEFORE_SCAN = 8000;

/** Decides when a folder is scanned, and which part of it: on the system's events, on a timer, and on request. */
export class FollowedFolder {
  readonly scanner: FolderScanner;
  private readonly scanning: BackgroundTask;
  private readonly changed = new Map<string, { names: Set<string>; deep: boolean }>();
  private events = 0;
  private wholeScan: 'none' | 'due' | 'running' = 'none';
  private lastScan = { end: 0, ms: 0 };
  private isScanningChanges = false;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log'>,
    readonly root: string,
    saved: SavedFolder,
    parts: ScannerParts,
    isWatched: boolean,
  ) {
    const watches = isWatched ? new DirectoryWatches((...event) => this.noteEvent(...event)) : undefined;
    this.scanner = new FolderScanner(root, saved, parts, watches);
    this.scanning = new BackgroundTask(world, 'scanning a folder', () => this.step());
  }

  get busy(): boolean {
    return this.wholeScan !== 'none' || this.changed.size > 0 || this.isScanningChanges;
  }

  scanWhole(): void {
    this.wholeScan = 'due';
    this.scanning.wake();
  }

  /** The scanner changes nothing after this call. The promise resolves when it has ended its last read of the disk. */
  stop(): Promise<void> {
    this.scanner.close();
    return this.scanning.stop();
  }

  private noteEvent(directory: string, name: string | undefined, kind: 'rename' | 'change'): void {
    // An event about the directory itself carries its own name.
    const isSelf = `${name}/` === splitFileUrl(directory)[1];
    const deep = name === undefined || name === IGNORE_FILE || isSelf;
    const matters =
      deep ||
      (!isHidden(name) && (kind === 'rename' || typeOfFile(name) || this.scanner.knows(`${directory}${name}/`)));
    if (matters) {
      const change = this.changed.get(directory) ?? { names: new Set<string>(), deep };
      change.deep ||= deep;
      if (name !== undefined && change.names.size < EVENTS_BEFORE_SCAN) change.names.add(name);
      this.changed.set(directory, change);
    }
    if (++this.events === EVENTS_BEFORE_SCAN) this.wholeScan = 'due';
    if (this.busy) this.scanning.wake(SETTLE_MS);
  }

  private async step(): Promise<number | undefined> {
    const { watches } = this.scanner;
    await this.scanChanges();
    const rest = Math.max(watches?.failure ? UNWATCHED_SCAN_MS : WATCHED_SCAN_MS, REST_FACTOR * this.lastScan.ms);
    const isLate = this.world.clock.now() >= this.lastScan.end + rest;
    if (this.wholeScan !== 'none' || isLate || (await this.scanner.hasMoved())) await this.scanAll();
    return watches && MOVE_CHECK_MS;
  }

  private async scanChanges(): Promise<void> {
    const { missing } = this.scanner;
    this.isScanningChanges = true;
    try {
      // A parent comes before its children, whose events are void if it has gone.
      for (const directory of [...this.changed.keys()].sort()) {
        const change = this.changed.get(directory)!;
        this.changed.delete(directory);
        await this.scanner.scan(directory, change);
      }
    } finally {
      this.isScanningChanges = false;
    }
    this.reportIfVanished(missing);
  }

  private async scanAll(): Promise<void> {
    const { clock, log } = this.world;
    const { missing, watches } = this.scanner;
    const [started, failure] = [clock.now(), watches?.failure];
    let lastPause = started;
    this.wholeScan = 'running';
    this.events = 0;
    await this.scanner.scan(this.root, ANY_CHANGE, async () => {
      if (clock.now() - lastPause < SETTLE_MS) return;
      await this.scanChanges();
      lastPause = clock.now();
    });
    if (this.wholeScan === 'running') this.wholeScan = 'none';
    this.lastScan = { end: clock.now(), ms: clock.now() - started };
    this.reportIfVanished(missing);
    if (failure === undefined && watches?.failure !== undefined) {
      log.warn({}, `changes in ${shownAddress(this.root)} are found only by scanning it, since ${watches.failure}`);
    }
  }

  private reportIfVanished(before: string | undefined): void {
    const { missing } = this.scanner;
    if (before !== undefined || missing === undefined) return;
    this.world.log.warn({}, `the folder ${shownAddress(this.root)} is missing, and its pages are kept: ${missing}`);
  }
}
