import { DURABLY, type Store } from '../runtime/world.js';

/** What the store keeps of a followed folder. Its key is the folder's URL, which ends in a slash. */
export interface SavedFolder {
  /** This is the identity of the directory in which documents were last seen. */
  identity?: string;
  /** If the folder was added by way of a link, this is the URL by which its owner knows it. */
  alias?: string;
  /** These directories inside the folder were mount points when they were last read. */
  mounts: string[];
}

export async function readFolders(store: Store): Promise<[root: string, saved: SavedFolder][]> {
  const rows = await store.iterator().all();
  return rows.map(([key, value]) => [key.toString(), JSON.parse(value.toString()) as SavedFolder]);
}

export function saveFolder(store: Store, root: string, saved: SavedFolder): Promise<void> {
  return store.put(Buffer.from(root), Buffer.from(JSON.stringify(saved)), DURABLY);
}

export function eraseFolder(store: Store, root: string): Promise<void> {
  return store.del(Buffer.from(root), DURABLY);
}
