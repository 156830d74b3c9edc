import { MemoryLevel } from 'memory-level';
import type { Node } from '../../../node/node.js';
import { examine } from '../../../node/storage/doctor.js';
import type { Store } from '../../../node/world.js';

export function memoryStore(): Store {
  return new MemoryLevel<Buffer, Buffer>({ keyEncoding: 'buffer', valueEncoding: 'buffer' }) as unknown as Store;
}

export function diagnose(node: Node, openFiles = Infinity) {
  return examine(node.core, openFiles, new AbortController().signal);
}

export async function problems(node: Node) {
  return (await diagnose(node)).findings.map(({ problem }) => problem);
}

/** The rows whose keys start with `prefix`, read as Latin-1. */
export function rowsUnder(store: Store, prefix: string) {
  const gte = Buffer.from(prefix, 'latin1');
  return store.iterator({ gte, lt: Buffer.concat([gte, Buffer.of(0xff, 0xff)]) }).all();
}

type Operation = { type: 'put'; key: Buffer; value: Buffer } | { type: 'del'; key: Buffer };

/** A store that notes each write, and can say what a disk would hold had the power gone. */
export function recordingStore(onWrite: (writes: number) => void) {
  const store = memoryStore();
  const writes: ((into: Store) => Promise<void>)[] = [];
  let synced = 0;
  const replays: Record<string, (into: Store, ...args: any[]) => Promise<void>> = {
    _put: (into, key, value, options) => into.put(key, value, options),
    _del: (into, key, options) => into.del(key, options),
    _batch: (into, operations: Operation[]) => into.batch(operations),
    _clear: (into, options) => into.clear(options),
  };
  for (const [name, replay] of Object.entries(replays)) {
    const write = (store as any)[name].bind(store);
    (store as any)[name] = async (...args: any[]) => {
      await write(...args);
      writes.push((into) => replay(into, ...args));
      // The power goes while this write is under way, so its sync has not happened.
      onWrite(writes.length);
      if (args.at(-1).sync) synced = writes.length;
    };
  }
  return {
    store,
    /** Keeps the synced writes, and this share of those after them. */
    cut(share: number) {
      const kept = writes.slice(0, synced + Math.floor(share * (writes.length - synced + 1)));
      return async () => {
        const disk = memoryStore();
        for (const write of kept) await write(disk);
        return disk;
      };
    },
  };
}
