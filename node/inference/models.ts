import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as tokenizers from '@huggingface/tokenizers';
import { Bert, type BertConfig, MAX_TOKENS } from './bert.js';
import { TensorFile } from './safetensors.js';

/** Text past this many characters for each token that is wanted would be cut off anyway, so it is not tokenised. */
const CHARACTERS_PER_TOKEN = 12;
/** A cross-encoder reads at most this many tokens of the query. */
const QUERY_TOKENS = 48;

interface TextTokenizer {
  encode(text: string): { ids: number[] };
}

/** The package's own declarations do not resolve under Node's rules for modules. */
const { Tokenizer } = tokenizers as unknown as { Tokenizer: new (definition: object, config: object) => TextTokenizer };

/** Loads a model in the layout of Hugging Face: `config.json`, `tokenizer.json` and `model.safetensors`. */
abstract class TextModel<Head> {
  protected readonly bert: Bert;
  protected readonly head: Head;
  private readonly tokenizer: TextTokenizer;

  constructor(folder: string, readHead: (file: TensorFile) => Head) {
    const json = (name: string): object => JSON.parse(readFileSync(join(folder, name), 'utf8')) as object;
    this.tokenizer = new Tokenizer(json('tokenizer.json'), {});
    const file = new TensorFile(join(folder, 'model.safetensors'));
    try {
      this.bert = new Bert(file, json('config.json') as BertConfig);
      this.head = readHead(file);
    } finally {
      file.close();
    }
  }

  /** Returns at most `limit` tokens, which include the two that mark the start and the end. */
  tokens(text: string, limit: number): number[] {
    const { ids } = this.tokenizer.encode(text.slice(0, limit * CHARACTERS_PER_TOKEN));
    return ids.length <= limit ? ids : [...ids.slice(0, limit - 1), ids[ids.length - 1]];
  }
}

/** Turns a text into a vector, which is the mean of its tokens' outputs. */
export class SentenceEncoder extends TextModel<undefined> {
  constructor(folder: string) {
    super(folder, () => undefined);
  }

  /** The vector has length 1. Sums and square roots of doubles are exactly specified, so it is the same everywhere. */
  embed(text: string, maxTokens: number): Float32Array {
    const { width } = this.bert;
    const outputs = this.bert.encode(this.tokens(text, Math.min(maxTokens, MAX_TOKENS)));
    const sums = new Float64Array(width);
    for (let row = 0; row < outputs.length; row += width) {
      for (let i = 0; i < width; i++) sums[i] += outputs[row + i];
    }
    const length = Math.sqrt(sums.reduce((sum, value) => sum + value * value, 0));
    return Float32Array.from(sums, (value) => value / length);
  }
}

type Classifier = Record<'pooler' | 'poolerBias' | 'weights' | 'bias', Float32Array>;

/** Reads a query together with a passage, and says how well the passage answers it. */
export class CrossEncoder extends TextModel<Classifier> {
  constructor(folder: string) {
    super(folder, (file) => {
      const whole = (name: string): Float32Array => {
        const values = new Float32Array(file.shape(name).reduce((a, b) => a * b));
        file.read(name, values);
        return values;
      };
      return {
        pooler: whole('bert.pooler.dense.weight'),
        poolerBias: whole('bert.pooler.dense.bias'),
        weights: whole('classifier.weight'),
        bias: whole('classifier.bias'),
      };
    });
  }

  /** Returns a logit, which for the pinned model lies between about -12 and 12. */
  judge(query: string, passage: string, maxTokens: number): number {
    const first = this.tokens(query, QUERY_TOKENS);
    const second = this.tokens(passage, Math.min(maxTokens, MAX_TOKENS) - first.length + 1).slice(1);
    const outputs = this.bert.encode([...first, ...second], first.length);
    const { pooler, poolerBias, weights, bias } = this.head;
    const { width } = this.bert;
    return weights.reduce((logit, weight, row) => {
      let sum = poolerBias[row];
      for (let i = 0; i < width; i++) sum += pooler[row * width + i] * outputs[i];
      return logit + weight * Math.tanh(sum);
    }, bias[0]);
  }
}
