import { generateKey } from '../../protocol/mod.js';
import { DURABLY, section, type Store } from '../world.js';

const SECTION = 'd';
const KEY = Buffer.from('key');
const REMEMBERED = Buffer.from('remembered');

export interface Remembered {
  /** Only those that were given, so that a later release's defaults apply to the rest. */
  settings: Record<string, unknown>;
  /** The peer port that was picked last. */
  port?: number;
}

/** What the daemon keeps from one start to the next. */
export interface Memory extends Remembered {
  key: Uint8Array;
  save(remembered: Remembered): Promise<void>;
}

export async function openMemory(store: Store): Promise<Memory> {
  const part = await section(store, SECTION);
  const [storedKey, stored] = await part.getMany([KEY, REMEMBERED]);
  const key = storedKey ?? Buffer.from(await generateKey());
  if (storedKey === undefined) await part.put(KEY, key, DURABLY);
  return {
    key,
    ...(stored === undefined ? { settings: {} } : (JSON.parse(stored.toString()) as Remembered)),
    save: (remembered) => part.put(REMEMBERED, Buffer.from(JSON.stringify(remembered)), DURABLY),
  };
}
