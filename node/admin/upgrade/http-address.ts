import { join } from 'node:path';
import { decodeBuffer } from 'encoding-sniffer';
import type { Store, StoreWrite } from '../../runtime/world.js';
import { readIfPresent } from '../../storage/checked-file.js';
import { prefixOf } from '../../storage/sections.js';

interface RememberedInFormat1 {
  settings: { http?: string; publicHttp?: boolean; config?: string };
}

/**
 * In format 1, `--public-http` alone served on loopback, usually behind a proxy. It now serves every address, so a folder
 * that used it is made to remember its old address. A flag or the config file still overrides that.
 */
export async function keepHttpAddress(store: Store, folder: string): Promise<StoreWrite[]> {
  const key = Buffer.concat([prefixOf('daemon'), Buffer.from('remembered')]);
  const stored = await store.get(key);
  if (stored === undefined) return [];
  const remembered = JSON.parse(stored.toString()) as RememberedInFormat1;
  const { http, publicHttp, config = join(folder, 'config.toml') } = remembered.settings;
  const text = decodeBuffer((await readIfPresent(config)) ?? Buffer.alloc(0), { transportLayerEncodingLabel: 'utf-8' });
  const isConfigured = /^[\s"']*public-http[\s"']*=\s*true/m.test(text);
  if (http !== undefined || !(publicHttp || isConfigured)) return [];
  remembered.settings.http = '127.0.0.1:8090';
  return [{ type: 'put', key, value: Buffer.from(JSON.stringify(remembered)) }];
}
