import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { SentenceEncoder } from '../../../node/inference/models.js';
import { WORDS } from '../../support/corpus.js';
import { scratchFolder, TINY, type TinyModel, tinyModel, writeModel } from '../../support/tiny-model.js';

const dot = (a: ArrayLike<number>, b: ArrayLike<number>) => Array.from(a).reduce((sum, x, i) => sum + x * b[i], 0);

/** This is BERT as its paper states it, in doubles and with no rounding of weights. */
function reference({ tensors }: TinyModel, tokens: number[]): number[] {
  const { width, heads, layers } = TINY;
  const size = width / heads;
  const values = (name: string) => tensors.get(name)!.values;
  const row = (name: string, at: number, length = width) => values(name).subarray(at * length, (at + 1) * length);
  const dense = (name: string) => (x: number[]) =>
    Array.from(values(`${name}.bias`), (bias, i) => bias + dot(x, row(`${name}.weight`, i, x.length)));
  const normalise = (name: string, x: number[], added: ArrayLike<number>) => {
    const sum = x.map((value, i) => value + added[i]);
    const centred = sum.map((value) => value - sum.reduce((a, b) => a + b) / width);
    const spread = Math.sqrt(dot(centred, centred) / width);
    return centred.map((value, i) => (value / spread) * values(`${name}.weight`)[i] + values(`${name}.bias`)[i]);
  };
  const gelu = (x: number) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));
  let hidden = tokens.map((token, position) => {
    const place = row('embeddings.position_embeddings.weight', position);
    const word = Array.from(row('embeddings.word_embeddings.weight', token), (value, i) => value + place[i]);
    return normalise('embeddings.LayerNorm', word, row('embeddings.token_type_embeddings.weight', 0));
  });
  for (let layer = 0; layer < layers; layer++) {
    const at = `encoder.layer.${layer}`;
    const [q, k, v] = ['query', 'key', 'value'].map((part) => hidden.map(dense(`${at}.attention.self.${part}`)));
    hidden = hidden.map((x, token) => {
      const attended = Array.from({ length: heads }, (_, head) => {
        const part = (vector: number[]) => vector.slice(head * size, (head + 1) * size);
        const weights = k.map((key) => Math.exp(dot(part(q[token]), part(key)) / Math.sqrt(size)));
        const total = weights.reduce((a, b) => a + b);
        return part(x).map(
          (_value, i) => v.reduce((sum, value, j) => sum + weights[j] * value[head * size + i], 0) / total,
        );
      }).flat();
      const y = normalise(`${at}.attention.output.LayerNorm`, x, dense(`${at}.attention.output.dense`)(attended));
      const inner = dense(`${at}.intermediate.dense`)(y).map(gelu);
      return normalise(`${at}.output.LayerNorm`, y, dense(`${at}.output.dense`)(inner));
    });
  }
  const sum = hidden[0].map((_, i) => hidden.reduce((all, x) => all + x[i], 0));
  return sum.map((value) => value / Math.sqrt(dot(sum, sum)));
}

const model = tinyModel('embedder', 3, 0.3);
const textOf = (words: number) => Array.from({ length: words }, (_, i) => WORDS[(i * 7) % WORDS.length]).join(' ');

test.each([0, 1, 2, 3, 14, 15, 37])('a text of %i words gets the vector that plain BERT gives', (words) => {
  const encoder = new SentenceEncoder(writeModel(scratchFolder(), model));
  const tokens = encoder.tokens(textOf(words), 64);
  expect(tokens).toHaveLength(words + 2);
  expect(dot(encoder.embed(textOf(words), 64), reference(model, tokens))).toBeGreaterThan(0.9995);
});

test('a vector has the same bits on every machine, whatever was embedded before', () => {
  const encoder = new SentenceEncoder(writeModel(scratchFolder(), model));
  const bits = () => hash('sha256', Buffer.from(encoder.embed(textOf(9), 64).buffer)).slice(0, 16);
  const first = bits();
  expect(encoder.embed(textOf(2000), 2000).every(Number.isFinite)).toBe(true);
  expect(bits()).toBe(first);
  expect(first).toMatchInlineSnapshot(`"728acee76529ec82"`);
});
