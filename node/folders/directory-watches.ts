import { type FSWatcher, watch } from 'node:fs';
import { escapeName, pathOfFileUrl } from '../runtime/file-url.js';
import { diskFault, isGone } from './disk.js';

const LIMITS: Record<string, string | undefined> = {
  ENOSPC: 'the system allows no more watches; raise fs.inotify.max_user_watches',
  EMFILE: 'the system allows no more watchers; raise fs.inotify.max_user_instances, or the limit on open files',
};

/** `name` is the escaped name of the entry that changed. It is absent if the system does not say which did. */
export type WatchListener = (directory: string, name: string | undefined, kind: 'rename' | 'change') => void;

/** Watches directories one by one, so that no watch is spent on a hidden or ignored one, and no link is followed. */
export class DirectoryWatches {
  private readonly watchers = new Map<string, FSWatcher>();
  /** Maps each directory that could not be watched to the cause. */
  private readonly failures = new Map<string, string>();

  constructor(private readonly listener: WatchListener) {}

  /** Says why some directory is not watched, if one is not. */
  get failure(): string | undefined {
    return this.failures.values().next().value;
  }

  /** A watch stays with the directory that had the path when it began, so it is renewed whenever the path is read. */
  renew(directory: string): void {
    const earlier = this.watchers.get(directory);
    this.watchers.delete(directory);
    this.failures.delete(directory);
    try {
      const watcher = watch(pathOfFileUrl(directory), { encoding: 'buffer', persistent: false }, (kind, name) =>
        this.listener(directory, name?.length ? escapeName(name) : undefined, kind),
      );
      watcher.on('error', (error) => this.failures.set(directory, diskFault(error)));
      this.watchers.set(directory, watcher);
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException;
      // A directory that is gone or forbidden cannot be listed either, which is reported by itself.
      if (!isGone(error) && code !== 'EACCES') this.failures.set(directory, LIMITS[code] ?? diskFault(error));
    }
    earlier?.close();
  }

  end(directory: string): void {
    this.watchers.get(directory)?.close();
    this.watchers.delete(directory);
    this.failures.delete(directory);
  }
}
