import { hash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { closeness, embeddedQueryText, parseQuery, PartitionSet, roundQuery } from '../../../index/mod.js';
import { readPins } from '../../../node/admin/models/read-pins.js';
import type { Node } from '../../../node/assembly/node.js';
import { ModelRunner, type Models } from '../../../node/inference/model-runner.js';
import { modelId } from '../../../node/inference/pins.js';
import infer from '../../../node/inference/worker.js';
import { SCANNED } from '../../../node/search/coordinator/meaning.js';
import { vectorShardOf } from '../../../node/search/shard-server/nearest.js';

const KEY_BYTES = 16;

/** Runs the models that a data folder has installed. Every vector is kept in `kept`, so that none is made twice. */
export async function openModels(dataFolder: string, kept: string): Promise<Models> {
  const pins = await readPins(dataFolder);
  mkdirSync(kept, { recursive: true });
  const file = join(kept, `${modelId(pins.embedder)}.vectors`);
  const rows = existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
  const size = KEY_BYTES + 4 * pins.embedder.dimensions;
  const cache = new Map<string, Uint8Array>();
  for (let at = 0; at + size <= rows.length; at += size) {
    cache.set(rows.toString('hex', at, at + KEY_BYTES), rows.subarray(at + KEY_BYTES, at + size));
  }
  const run: typeof infer = async (task) => {
    if (task.query !== undefined) return infer(task);
    const key = hash('sha256', `${task.tokens} ${task.text}`).slice(0, 2 * KEY_BYTES);
    if (!cache.has(key)) {
      cache.set(key, new Uint8Array(((await infer(task)) as Float32Array).buffer));
      appendFileSync(file, Buffer.concat([Buffer.from(key, 'hex'), cache.get(key)!]));
    }
    return new Float32Array(new Uint8Array(cache.get(key)!).buffer);
  };
  const models = new ModelRunner(dataFolder, pins, console.error, () => ({ run, destroy: async () => {} }));
  await models.reload();
  if (models.states.embedder !== 'ready') throw new Error(`run "rookery model install --data ${dataFolder}" first`);
  return models;
}

/** Ranks by the stored vectors and nothing else. */
export async function byModelAlone({ world, shared }: Node, query: string): Promise<string[]> {
  const text = embeddedQueryText(parseQuery(query));
  const vector = text && (await world.models!.embed(text, 'query'));
  if (vector === undefined) return [];
  const embedded = { model: shared.vectors!.model.id, vector: roundQuery(vector) };
  const { pages } = await vectorShardOf(shared).nearest(PartitionSet.ALL, embedded, SCANNED);
  const best = pages.sort((a, b) => closeness(b) - closeness(a) || a.id - b.id).slice(0, 10);
  return best.map(({ id }) => shared.pages.record(id)!.header.url);
}
