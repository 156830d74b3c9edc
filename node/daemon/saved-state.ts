import { generateKey } from '../../protocol/mod.js';
import type { Move } from '../admin/moving/move-store.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { section } from '../storage/sections.js';

const KEY = Buffer.from('key');
const REMEMBERED = Buffer.from('remembered');

export interface Remembered {
  /** Only those that were given, so that a later release's defaults apply to the rest. */
  settings: Record<string, unknown>;
  /** The peer port that was picked last. */
  port?: number;
  /** The bootstrap addresses of the last start, wherever they were given. */
  bootstrap?: string[];
  /** The text of a key that came with an invitation, or that was made on leaving. A `--swarm-key` goes before it. */
  swarmKey?: string;
  /** A change of swarm that is not finished. */
  move?: Move;
}

/** What the daemon keeps from one start to the next. */
export interface SavedState extends Remembered {
  key: Uint8Array;
  /** Stores the changes at one stroke. */
  save(changes: Partial<Remembered>): Promise<void>;
}

export async function openSavedState(store: Store): Promise<SavedState> {
  const part = await section(store, 'daemon');
  const [storedKey, stored] = await part.getMany([KEY, REMEMBERED]);
  const key = storedKey ?? Buffer.from(await generateKey());
  if (storedKey === undefined) await part.put(KEY, key, DURABLY);
  let remembered = stored === undefined ? { settings: {} } : (JSON.parse(stored.toString()) as Remembered);
  const memory: SavedState = {
    key,
    ...remembered,
    async save(changes) {
      await part.put(REMEMBERED, Buffer.from(JSON.stringify({ ...remembered, ...changes })), DURABLY);
      remembered = { ...remembered, ...changes };
      Object.assign(memory, changes);
    },
  };
  return memory;
}
