import { generateKey } from '../../protocol/mod.js';
import type { Move } from '../admin/moving/move-store.js';
import { DURABLY, type Store } from '../runtime/world.js';
import { section } from '../storage/sections.js';

const KEY = Buffer.from('key');
const REMEMBERED = Buffer.from('remembered');

export interface SavedFields {
  /** Only the settings that were given are saved, so that a later release's defaults apply to the rest. */
  settings: Record<string, unknown>;
  /** This is the peer port that was picked last. */
  port?: number;
  /** These are the bootstrap addresses of the last start, wherever they were given. */
  bootstrap?: string[];
  /** This key came with an invitation or was made on leaving a swarm. `--swarm-key` overrides it. */
  swarmKey?: string;
  /** This is set while a change of swarm is unfinished. */
  move?: Move;
}

export interface SavedState extends SavedFields {
  key: Uint8Array;
  /** Stores the changes atomically. */
  save(changes: Partial<SavedFields>): Promise<void>;
}

export async function openSavedState(store: Store): Promise<SavedState> {
  const part = await section(store, 'daemon');
  const [storedKey, stored] = await part.getMany([KEY, REMEMBERED]);
  const key = storedKey ?? Buffer.from(await generateKey());
  if (storedKey === undefined) await part.put(KEY, key, DURABLY);
  let remembered = stored === undefined ? { settings: {} } : (JSON.parse(stored.toString()) as SavedFields);
  const saved: SavedState = {
    key,
    ...remembered,
    async save(changes) {
      await part.put(REMEMBERED, Buffer.from(JSON.stringify({ ...remembered, ...changes })), DURABLY);
      remembered = { ...remembered, ...changes };
      Object.assign(saved, changes);
    },
  };
  return saved;
}
