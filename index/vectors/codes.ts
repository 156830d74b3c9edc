// A stored vector has two bits for each dimension: its sign, and whether it is among the strongest third. A query's
// vector has a byte for each. So every similarity is a sum of small integers, and the same on every node.
import { floorLog2 } from '../encoding/bits.js';
import { type PageSimilarity, SIMILARITY_UNIT } from '../model/mod.js';

/** These are the magnitudes that the second bit stands for. They fit a normal distribution best. */
const [WEAK, STRONG] = [3, 10];
/** This is the mean product of a normally distributed value and its own code. */
const MEAN_GAIN = 5.892;
/** A query's bytes have about this standard deviation. */
const QUERY_SPREAD = 16;
/** In a page's own vector, its opening counts as much as this many of its other passages. */
const LEAD_WEIGHT = 3;

/** A code holds all the signs first, so that a scan can read them alone. */
export function codeBytes(dimensions: number): number {
  return dimensions / 4;
}

/** Encodes the vectors of a page's passages, which have length 1. Several get the code of their mean in front. */
export function encodeVectors(passages: readonly Float32Array[]): Uint8Array<ArrayBuffer> {
  if (passages.length === 0) return new Uint8Array();
  const mean = passages[0].map((lead, i) => passages.reduce((sum, each) => sum + each[i], lead * (LEAD_WEIGHT - 1)));
  const vectors = passages.length === 1 ? passages : [mean, ...passages];
  const size = codeBytes(mean.length);
  const codes = new Uint8Array(vectors.length * size);
  vectors.forEach((vector, n) => {
    const strongest = [...vector.keys()].sort((a, b) => Math.abs(vector[b]) - Math.abs(vector[a]) || a - b);
    strongest.forEach((i, rank) => {
      if (vector[i] > 0) codes[n * size + (i >> 3)] |= 1 << (i & 7);
      if (rank < vector.length / 3) codes[n * size + size / 2 + (i >> 3)] |= 1 << (i & 7);
    });
  });
  return codes;
}

/** Rounds a query's vector of length 1 to bytes. */
export function roundQuery(vector: Float32Array): Int8Array<ArrayBuffer> {
  const scale = QUERY_SPREAD * Math.sqrt(vector.length);
  return Int8Array.from(vector, (value) => Math.max(-127, Math.min(127, Math.round(value * scale))));
}

/** Compares one query with many codes, by tables that give the sum for each value of each byte of a code. */
export class QueryVector {
  /** This sums the query's values where a byte has a bit set. */
  readonly sums: Int16Array;
  private readonly total: number;

  constructor(readonly values: Int8Array) {
    this.sums = new Int16Array(values.length * 32);
    for (let byte = 0; byte < values.length / 8; byte++) {
      for (let bits = 1, at = byte * 256; bits < 256; bits++) {
        const highest = floorLog2(bits);
        this.sums[at + bits] = this.sums[at + (bits ^ (1 << highest))] + values[byte * 8 + highest];
      }
    }
    this.total = values.reduce((sum, value) => sum + value, 0);
  }

  /** Compares the query with the codes that `encodeVectors` gave. A page with none has no similarity. */
  similarity(codes: Uint8Array): PageSimilarity | undefined {
    if (codes.length === 0) return undefined;
    const size = codeBytes(this.values.length);
    const all = Array.from({ length: codes.length / size }, (_, n) => this.ofCode(codes, n * size));
    return { page: all[0], bestPassage: all.length === 1 ? all[0] : Math.max(...all.slice(1)) };
  }

  private ofCode(codes: Uint8Array, at: number): number {
    const { sums, values } = this;
    const half = values.length / 8;
    let [positive, strongSigned] = [0, 0];
    for (let byte = 0; byte < half; byte++) {
      const [signs, strong, table] = [codes[at + byte], codes[at + half + byte], byte * 256];
      positive += sums[table + signs];
      strongSigned += sums[table + (strong & signs)] - sums[table + (strong & ~signs)];
    }
    const product = WEAK * (2 * positive - this.total) + (STRONG - WEAK) * strongSigned;
    return Math.round((product * SIMILARITY_UNIT) / (values.length * QUERY_SPREAD * MEAN_GAIN)) | 0;
  }
}
