import { MemoryLevel } from 'memory-level';
import { runChecks } from '../../../node/admin/doctor/doctor.js';
import type { Node } from '../../../node/assembly/node.js';
import type { Store } from '../../../node/runtime/world.js';

export function memoryStore(): Store {
  return new MemoryLevel<Buffer, Buffer>({ keyEncoding: 'buffer', valueEncoding: 'buffer' }) as unknown as Store;
}

export function diagnose(node: Node, openFiles = Infinity) {
  return runChecks(node, openFiles, new AbortController().signal);
}

export async function problems(node: Node) {
  return (await diagnose(node)).findings.map(({ problem }) => problem);
}

/** The rows whose keys start with `prefix`, read as Latin-1. */
export function rowsUnder(store: Store, prefix: string) {
  const gte = Buffer.from(prefix, 'latin1');
  return store.iterator({ gte, lt: Buffer.concat([gte, Buffer.of(0xff, 0xff)]) }).all();
}

/** The methods through which all writes reach a store. The last argument is the options. */
type Writer = Record<'_put' | '_del' | '_batch' | '_clear', (...args: unknown[]) => Promise<void>>;

/** A store that notes each write, and can say what a disk would hold had the power gone. */
export function recordingStore(onWrite: () => void) {
  const store = memoryStore();
  const writes: ((into: Store) => Promise<void>)[] = [];
  let synced = 0;
  for (const name of ['_put', '_del', '_batch', '_clear'] as const) {
    const write = (store as unknown as Writer)[name].bind(store);
    (store as unknown as Writer)[name] = async (...args) => {
      await write(...args);
      writes.push((into) => (into as unknown as Writer)[name](...args));
      // The power goes while this write is under way, so its sync has not happened.
      onWrite();
      if ((args.at(-1) as { sync?: boolean }).sync) synced = writes.length;
    };
  }
  return {
    store,
    /** Keeps the synced writes, and this share of those after them. */
    cut(share: number) {
      const kept = writes.slice(0, synced + Math.floor(share * (writes.length - synced + 1)));
      return async () => {
        const disk = memoryStore();
        await disk.open();
        for (const write of kept) await write(disk);
        return disk;
      };
    },
  };
}
