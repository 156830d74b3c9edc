import { randomBytes, randomFillSync } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Level } from 'level';
import { codeBytes, firstId, PARTITIONS, PartitionSet, roundQuery } from '../../../index/mod.js';
import type { Models } from '../../../node/inference/model-runner.js';
import type { PageRepository } from '../../../node/pages/repository.js';
import { VectorStore } from '../../../node/pages/vector-store.js';
import type { Store } from '../../../node/runtime/world.js';
import { SCANNED } from '../../../node/search/coordinator/meaning.js';
import { vectorShardOf } from '../../../node/search/shard-server/nearest.js';
import { RecordSigner, signVectors } from '../../../protocol/mod.js';
import { failingLog } from '../../support/log.js';
import { median, printTable } from '../figures.js';

const MODEL = { id: 1, dimensions: 384 };
/** A made-up page has its own vector and those of two passages, as a page of 1,000 characters does. */
const CODES = 3;
const SEARCHES = 30;

const megabytes = () => Number(/RssAnon:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1]) / 1000;

async function cpuMs(work: () => Promise<unknown>): Promise<number> {
  const started = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(started);
  return (user + system) / 1000;
}

/** Opens a real vector store beside pages that are only counted, since importing a million takes an hour. */
async function open(folder: string, perPartition: number) {
  const level = new Level<Buffer, Buffer>(join(folder, 'store'), { keyEncoding: 'buffer', valueEncoding: 'buffer' });
  await level.open();
  const pages = {
    summary: () => ({ pages: perPartition, entries: perPartition, pageDigest: 1 }),
    version: () => ({ live: true, stamp: 1 }),
    onStamp() {},
    onChange() {},
  } as unknown as PageRepository['pages'];
  const world = { store: level as unknown as Store, log: failingLog().log };
  const vectors = await VectorStore.open(world, 'shared', pages, MODEL);
  return { pages, vectors, close: () => vectors.close().then(() => level.close()) };
}

/** Fills the folder with made-up vectors, and returns false if an earlier run has. */
export async function makeVectors(folder: string, count: number): Promise<boolean> {
  if (existsSync(join(folder, 'filled'))) return false;
  const perPartition = Math.ceil(count / PARTITIONS);
  const { vectors, close } = await open(folder, perPartition);
  const signer = new RecordSigner({ id: 'x'.repeat(52), sign: () => randomBytes(64), verify: () => true }, 'bench');
  const size = CODES * codeBytes(MODEL.dimensions);
  const codes = new Uint8Array(perPartition * size);
  for (let partition = 0; partition < PARTITIONS; partition++) {
    randomFillSync(codes);
    const records = Array.from({ length: perPartition }, (_, i) => {
      const id = firstId(partition) + i * 2 ** 30;
      return signVectors(signer, { id, page: 1, model: MODEL.id, codes: codes.subarray(i * size, (i + 1) * size) });
    });
    await vectors.write(records);
  }
  await close();
  writeFileSync(join(folder, 'filled'), '');
  return true;
}

/** Measures what the vectors and the model add to a process that searches them. */
export async function searchVectors(folder: string, count: number, models: Models): Promise<void> {
  const before = megabytes();
  const { pages, vectors, close } = await open(folder, Math.ceil(count / PARTITIONS));
  const loadMs = await cpuMs(() => vectors.loaded);
  const withVectors = megabytes();
  const shard = vectorShardOf({ pages, vectors, index: undefined as never });
  const [embedding, scanning, memory]: number[][] = [[], [], []];
  for (let i = 0; i < SEARCHES; i++) {
    let vector: Float32Array | undefined;
    const text = { text: `how do I undo my last ${i} commits`, tokens: 96 };
    embedding.push(await cpuMs(async () => (vector = await models.embed(text, 'query'))));
    const query = { model: MODEL.id, vector: roundQuery(vector!) };
    scanning.push(await cpuMs(() => shard.nearest(PartitionSet.ALL, query, SCANNED)));
    memory.push(megabytes());
  }
  const files = readdirSync(join(folder, 'store')).map((name) => statSync(join(folder, 'store', name)).size);
  printTable([
    {
      pages: vectors.embedded,
      'disk, MB': files.reduce((a, b) => a + b) / 1e6,
      'start, CPU ms': loadMs,
      'vectors, MB': withVectors - before,
      'with the model at the peak, MB': Math.max(...memory) - before,
      'embedding a query, CPU ms': median(embedding),
      'finding the nearest, CPU ms': median(scanning),
    },
  ]);
  await close();
}
