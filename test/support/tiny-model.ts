import { hash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { modelFolder } from '../../node/inference/model-files.js';
import { ModelRunner } from '../../node/inference/model-runner.js';
import {
  MODEL_FILES,
  type ModelFile,
  type ModelPin,
  type ModelPins,
  type ModelRole,
} from '../../node/inference/pins.js';
import infer from '../../node/inference/worker.js';
import { seededRandom } from '../sim/random.js';
import { WORDS } from './corpus.js';

export const TINY = { width: 96, inner: 40, heads: 3, layers: 2 };
/** The words of a group have nearly the same embedding, so the model takes them for synonyms. */
const GROUPS = [
  ['car', 'automobile'],
  ['repair', 'mend'],
  ['doctor', 'physician'],
  ...WORDS.map((word) => [word, `${word}ish`]),
];
const SPECIAL = ['[PAD]', '[UNK]', '[CLS]', '[SEP]'];

export interface TinyModel {
  tensors: Map<string, { shape: number[]; values: Float32Array }>;
  files: Record<ModelFile, Buffer>;
  pin: ModelPin;
}

/** Makes a real BERT model in the files of Hugging Face. `strength` is the size of its layers' random weights. */
export function tinyModel(role: ModelRole, seed = 1, strength = 0.02): TinyModel {
  const random = seededRandom(seed);
  const { width, inner, heads, layers } = TINY;
  const vocabulary = [...SPECIAL, ':', ...GROUPS.flat()];
  const prefix = role === 'embedder' ? '' : 'bert.';
  const tensors: TinyModel['tensors'] = new Map();
  const noise = (size: number) => size * (random() + random() + random() - 1.5);
  const add = (name: string, shape: number[], value: (i: number) => number) =>
    tensors.set(name, {
      shape,
      values: Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => value(i)),
    });
  const dense = (name: string, rows: number, columns: number, size = strength) => {
    add(`${name}.weight`, [rows, columns], () => noise(size));
    add(`${name}.bias`, [rows], () => noise(size));
  };
  const norm = (name: string) => {
    add(`${name}.weight`, [width], () => 1 + noise(strength));
    add(`${name}.bias`, [width], () => noise(strength));
  };
  const concepts = GROUPS.map(() => Array.from({ length: width }, () => noise(1)));
  const conceptOf = (token: number) => concepts[GROUPS.findIndex((group) => group.includes(vocabulary[token]))];
  // The two marks around a text cancel out, so unrelated texts are not alike through them.
  const mark = Array.from({ length: width }, () => noise(1));
  const base = (token: number, i: number) => conceptOf(token)?.[i] ?? [0, 0, mark[i], -mark[i]][token] ?? 0;
  const word = (i: number) => base(Math.floor(i / width), i % width) + noise(0.1);
  add(`${prefix}embeddings.word_embeddings.weight`, [vocabulary.length, width], word);
  add(`${prefix}embeddings.position_embeddings.weight`, [256, width], () => noise(strength));
  add(`${prefix}embeddings.token_type_embeddings.weight`, [2, width], () => noise(strength));
  norm(`${prefix}embeddings.LayerNorm`);
  for (let layer = 0; layer < layers; layer++) {
    const at = `${prefix}encoder.layer.${layer}`;
    for (const part of ['self.query', 'self.key', 'self.value', 'output.dense']) {
      dense(`${at}.attention.${part}`, width, width);
    }
    norm(`${at}.attention.output.LayerNorm`);
    dense(`${at}.intermediate.dense`, inner, width);
    dense(`${at}.output.dense`, width, inner);
    norm(`${at}.output.LayerNorm`);
  }
  if (role === 'cross-encoder') {
    dense('bert.pooler.dense', width, width, 0.2);
    dense('classifier', 1, width, 20);
  }
  const config = { model_type: 'bert', num_hidden_layers: layers, num_attention_heads: heads };
  const files = {
    'config.json': Buffer.from(JSON.stringify(config)),
    'tokenizer.json': Buffer.from(JSON.stringify(wordPiece(vocabulary))),
    'model.safetensors': safetensors(tensors),
  };
  const pinned = MODEL_FILES.map((name) => [name, { bytes: files[name].length, sha256: hash('sha256', files[name]) }]);
  return { tensors, files, pin: { name: `tests/tiny-${role}`, revision: 'main', files: Object.fromEntries(pinned) } };
}

export const TINY_MODELS = { embedder: tinyModel('embedder'), 'cross-encoder': tinyModel('cross-encoder', 2, 0.3) };

export function tinyPins(embedder: TinyModel = TINY_MODELS.embedder): ModelPins {
  return {
    embedder: { ...embedder.pin, dimensions: TINY.width, languages: ['en'] },
    'cross-encoder': TINY_MODELS['cross-encoder'].pin,
  };
}

export function writeModel(folder: string, { files }: TinyModel): string {
  mkdirSync(folder, { recursive: true });
  for (const name of MODEL_FILES) writeFileSync(join(folder, name), files[name]);
  return folder;
}

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'rookery-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs the tiny models on the test's own thread, and counts the texts that they read. */
export async function tinyRunner(installed: ModelRole[], embedder: TinyModel = TINY_MODELS.embedder) {
  const folder = scratchFolder();
  const read: string[] = [];
  const run: typeof infer = (task) => (read.push(task.text), infer(task));
  const models = new ModelRunner(
    folder,
    tinyPins(embedder),
    () => {},
    () => ({ run, destroy: async () => {} }),
  );
  const install = async (...roles: ModelRole[]) => {
    for (const role of roles) writeModel(modelFolder(folder, role), { ...TINY_MODELS, embedder }[role]);
    await models.reload();
  };
  await install(...installed);
  return { models, folder, read, install };
}

function wordPiece(vocabulary: string[]): object {
  const mark = (id: string) => ({ SpecialToken: { id, type_id: 0 } });
  const single = [mark('[CLS]'), { Sequence: { id: 'A', type_id: 0 } }, mark('[SEP]')];
  return {
    added_tokens: SPECIAL.map((content, id) => ({ id, content, special: true })),
    normalizer: { type: 'BertNormalizer', clean_text: true, lowercase: true },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    post_processor: { type: 'TemplateProcessing', single, pair: single, special_tokens: {} },
    decoder: { type: 'WordPiece', prefix: '##' },
    model: {
      type: 'WordPiece',
      unk_token: '[UNK]',
      continuing_subword_prefix: '##',
      vocab: Object.fromEntries(vocabulary.map((token, id) => [token, id])),
    },
  };
}

function safetensors(tensors: TinyModel['tensors']): Buffer {
  let offset = 0;
  const entries = [...tensors].map(([name, { shape, values }]) => [
    name,
    { dtype: 'F32', shape, data_offsets: [offset, (offset += values.byteLength)] },
  ]);
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(header.length));
  return Buffer.concat([length, header, ...[...tensors.values()].map(({ values }) => Buffer.from(values.buffer))]);
}
