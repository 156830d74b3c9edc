import { randomBytes } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { codeBytes } from '../../../index/mod.js';
import { DEFAULT_PINS, modelId } from '../../../node/inference/pins.js';
import { PageStore } from '../../../node/pages/page-store.js';
import { VectorStore } from '../../../node/pages/vector-store.js';
import { openStore } from '../../../node/storage/level-store.js';
import { section } from '../../../node/storage/sections.js';
import { Part, RecordSigner, signVectors } from '../../../protocol/mod.js';
import { failingLog } from '../../support/log.js';
import { median } from '../figures.js';
import { daemon, measure, search, waitUntil } from '../processes.js';
import { corpusFiles } from './corpus-files.js';
import { imported } from './import.js';
import { madeOnce } from './made-once.js';
import { MATCHES, readQueries } from './queries.js';
import { copyFolder, type Run, withCopy } from './run.js';
import { QUIET_QUERIES, warmUp } from './searches.js';

const MODEL = { id: modelId(DEFAULT_PINS.embedder), dimensions: DEFAULT_PINS.embedder.dimensions };
/** A page of 2 KB has its own vector and those of three passages. */
const CODES = 4;

/** Measures whole searches by words and by meaning, with the model of the data folder `models` and made-up page vectors. */
export async function benchVectors(run: Run, corpus: string, models?: string): Promise<void> {
  if (models === undefined) return console.error('Search by meaning was not measured. Name a folder with --models.');
  const data = await madeOnce(join(run.folder, corpus, `vectors-${MODEL.id}`), async (draft) => {
    copyFolder(await imported(run, corpus), draft);
    cpSync(join(models, 'models', 'embedder'), join(draft, 'models', 'embedder'), { recursive: true });
    await addVectors(draft);
  });
  await withCopy(data, (copy) => measureSearches(run, corpus, copy));
}

async function measureSearches(run: Run, corpus: string, data: string): Promise<void> {
  const queries = readQueries((await corpusFiles(corpus)).queries);
  // The first start reads all the tables of a copy, as it does after any change to them from outside.
  await (await daemon([], data)).stop();
  const node = await daemon([], data);
  try {
    await waitUntil(node, 'settled');
    const times: number[] = [];
    const { peakMb } = await measure([node], async () => {
      await warmUp(node, queries);
      for (const match of MATCHES) {
        for (const q of queries[match].slice(0, QUIET_QUERIES)) {
          const { ms, meaning } = await search(node, { q, match });
          if (meaning?.notice !== undefined) throw new Error(meaning.notice);
          if (meaning?.used) times.push(ms);
        }
      }
    });
    run.record(corpus, { 'search by meaning, p50 ms': median(times), 'search by meaning, peak MB': peakMb });
  } finally {
    await node.stop();
  }
}

/** The signatures are made up too, since a node checks only those that come from other members. */
async function addVectors(folder: string): Promise<void> {
  const store = await openStore(folder);
  const pages = await PageStore.open(await section(store, 'sharedPages'));
  const vectors = await VectorStore.open({ store, log: failingLog().log }, 'shared', pages, MODEL);
  const signer = new RecordSigner({ id: 'x'.repeat(52), sign: () => randomBytes(64), verify: () => true }, 'bench');
  for (const partition of pages.occupied) {
    const live = (await pages.versions(partition)).filter((version) => version.part === Part.record && version.live);
    const codes = () => randomBytes(CODES * codeBytes(MODEL.dimensions));
    await vectors.write(
      live.map(({ id, stamp }) => signVectors(signer, { id, page: stamp, model: MODEL.id, codes: codes() })),
    );
  }
  await vectors.close();
  await store.close();
}
