import { Kernels, type Pointer } from './kernels.js';
import type { TensorFile } from './safetensors.js';

/** No input has more tokens than this. */
export const MAX_TOKENS = 256;
/** The kernels' sums fit 32 bits for rows up to this wide. */
const MAX_WIDTH = 2048;
/** Weights are read and rounded this many rows at a time. */
const ROWS_PER_READ = 64;

/** These are the fields of a model's `config.json` that its tensors' shapes do not tell. */
export interface BertConfig {
  model_type: string;
  num_hidden_layers: number;
  num_attention_heads: number;
}

/** Holds a matrix that is rounded to bytes, with a scale for each row. */
interface PackedMatrix {
  values: Pointer;
  scales: Pointer;
  rows: number;
  width: number;
}

type DenseLayer = PackedMatrix & { biases: Pointer };
type LayerNorm = { gains: Pointer; biases: Pointer };

interface EncoderLayer {
  /** One product gives each token's query, key and value. */
  attention: DenseLayer;
  attentionOutput: DenseLayer;
  attentionNorm: LayerNorm;
  intermediate: DenseLayer;
  output: DenseLayer;
  outputNorm: LayerNorm;
}

/** Runs a BERT encoder with 8-bit weights. All its arithmetic is WebAssembly's, so every CPU gives the same bits. */
export class Bert {
  readonly width: number;
  private readonly kernels = new Kernels();
  private readonly heads: number;
  private readonly prefix: string;
  private readonly buffers: Record<'hidden' | 'added' | 'wide' | 'packed' | 'scales' | 'scratch', Pointer>;
  private readonly words: PackedMatrix;
  private readonly positions: Pointer;
  private readonly segments: Pointer;
  private readonly embeddingNorm: LayerNorm;
  private readonly layers: EncoderLayer[];

  /** The file is read here, and is not needed afterwards. */
  constructor(
    private readonly file: TensorFile,
    config: BertConfig,
  ) {
    this.prefix = file.has('bert.embeddings.word_embeddings.weight') ? 'bert.' : '';
    this.heads = config.num_attention_heads;
    const [inner, width] = file.shape(`${this.prefix}encoder.layer.0.intermediate.dense.weight`);
    if (config.model_type !== 'bert' || (width / this.heads) % 16 !== 0 || inner % 8 !== 0 || inner > MAX_WIDTH) {
      throw new Error(`only a BERT model with heads of a multiple of 16 and layers of up to ${MAX_WIDTH} can be run`);
    }
    this.width = width;
    const widest = Math.max(inner, 3 * width);
    const forTokens = (bytes: number): Pointer => this.kernels.allocate(MAX_TOKENS * bytes);
    this.buffers = {
      hidden: forTokens(width * 4),
      added: forTokens(width * 4),
      wide: forTokens(widest * 4),
      packed: forTokens(widest * 2),
      scales: forTokens(4),
      scratch: forTokens((width / this.heads + 1) * 4),
    };
    this.words = this.matrix(['embeddings.word_embeddings']);
    this.positions = this.vector(['embeddings.position_embeddings.weight'], MAX_TOKENS * width);
    this.segments = this.vector(['embeddings.token_type_embeddings.weight'], 2 * width);
    this.embeddingNorm = this.norm('embeddings.LayerNorm');
    this.layers = Array.from({ length: config.num_hidden_layers }, (_, i): EncoderLayer => {
      const at = `encoder.layer.${i}`;
      return {
        attention: this.dense(['query', 'key', 'value'].map((part) => `${at}.attention.self.${part}`)),
        attentionOutput: this.dense([`${at}.attention.output.dense`]),
        attentionNorm: this.norm(`${at}.attention.output.LayerNorm`),
        intermediate: this.dense([`${at}.intermediate.dense`]),
        output: this.dense([`${at}.output.dense`]),
        outputNorm: this.norm(`${at}.output.LayerNorm`),
      };
    });
  }

  /**
   * Returns one row of `width` floats for each token, which the next call overwrites. The tokens from `secondFrom` on
   * belong to the second text of a pair.
   */
  encode(tokens: readonly number[], secondFrom: number = tokens.length): Float32Array {
    const { kernels, width, words } = this;
    const { hidden, added, wide, scratch } = this.buffers;
    const rows = tokens.length;
    const normalise = ({ gains, biases }: LayerNorm): void =>
      kernels.run.addAndNormalise(hidden, added, rows, width, gains, biases);
    kernels.floats(added, rows * width).set(kernels.floats(this.positions, rows * width));
    tokens.forEach((token, row) => {
      const at = hidden + row * width * 4;
      kernels.floats(at, width).set(kernels.floats(this.segments + (row < secondFrom ? 0 : width * 4), width));
      kernels.run.addPackedRow(words.values, words.scales, token, width, at);
    });
    normalise(this.embeddingNorm);
    for (const layer of this.layers) {
      this.apply(layer.attention, hidden, rows, wide);
      kernels.run.attend(wide, rows, width, this.heads, scratch, added);
      this.apply(layer.attentionOutput, added, rows, added);
      normalise(layer.attentionNorm);
      this.apply(layer.intermediate, hidden, rows, wide);
      kernels.run.gelu(wide, rows * layer.intermediate.rows);
      this.apply(layer.output, wide, rows, added);
      normalise(layer.outputNorm);
    }
    return kernels.floats(hidden, rows * width);
  }

  private apply(layer: DenseLayer, from: Pointer, rows: number, to: Pointer): void {
    const { packed, scales } = this.buffers;
    const { run } = this.kernels;
    run.packInputs(from, rows, layer.width, packed, scales);
    run.multiply(packed, scales, rows, layer.width, layer.values, layer.scales, layer.biases, layer.rows, to);
  }

  private dense(names: string[]): DenseLayer {
    const matrix = this.matrix(names);
    const biases = names.map((name) => `${name}.bias`);
    return { ...matrix, biases: this.vector(biases, matrix.rows / names.length) };
  }

  private norm(name: string): LayerNorm {
    return { gains: this.vector([`${name}.weight`], this.width), biases: this.vector([`${name}.bias`], this.width) };
  }

  /** Reads matrices of one shape, and stacks them. */
  private matrix(names: string[]): PackedMatrix {
    const { kernels, file } = this;
    const tensors = names.map((name) => `${this.prefix}${name}.weight`);
    const [each, width] = file.shape(tensors[0]);
    const rows = each * names.length;
    const values = kernels.allocate(Math.ceil(rows / 8) * 8 * width);
    const scales = kernels.allocate(rows * 4);
    tensors.forEach((tensor, i) => {
      for (let row = 0; row < each; row += ROWS_PER_READ) {
        const count = Math.min(ROWS_PER_READ, each - row);
        const first = i * each + row;
        file.read(tensor, kernels.floats(this.buffers.wide, count * width), row * width);
        kernels.run.packWeights(this.buffers.wide, count, width, values + first * width, scales + first * 4);
      }
    });
    return { values, scales, rows, width };
  }

  /** Reads the first `length` floats of each tensor, one after another. */
  private vector(names: string[], length: number): Pointer {
    const at = this.kernels.allocate(names.length * length * 4);
    names.forEach((name, i) => this.file.read(this.prefix + name, this.kernels.floats(at + i * length * 4, length)));
    return at;
  }
}
