import { Level } from 'level';
import { createFetcher } from '../../crawl/mod.js';
import type { Log, Store, World } from '../../node/runtime/world.js';
import { inlineWork } from '../../node/workers/work.js';
import { createSigner, createTransport, systemClock } from '../../protocol/mod.js';

export interface WorldOptions {
  /** Of the LevelDB. */
  folder: string;
  key: Uint8Array;
  log: Log;
  listen?: string;
  /** Loopback is allowed unless this says otherwise. */
  fetcher?: Partial<Parameters<typeof createFetcher>[0]>;
}

/** Real libp2p, LevelDB, HTTP and time, with no worker threads and no disk limit. */
export async function openWorld(options: WorldOptions): Promise<{ world: World; close: () => Promise<void> }> {
  const { folder, key, log, listen = '/ip4/127.0.0.1/tcp/0' } = options;
  const level = new Level<Buffer, Buffer>(folder, { keyEncoding: 'buffer', valueEncoding: 'buffer' });
  await level.open();
  const transport = await createTransport({ key, listen: [listen] });
  const fetcher = createFetcher({ version: '0.0.0', allowNet: ['127.0.0.0/8'], ...options.fetcher });
  return {
    world: {
      clock: systemClock,
      random: Math.random,
      store: level as unknown as Store,
      signer: createSigner(key),
      transport,
      fetcher,
      work: inlineWork,
      log,
      disk: async () => ({ used: 0, free: Infinity }),
    },
    close: async () => {
      await Promise.all([transport.close(), fetcher.close()]);
      await level.close();
    },
  };
}
