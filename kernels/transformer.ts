// This file is AssemblyScript. `npm run generate` compiles it to WebAssembly, whose arithmetic is the same on every CPU.
// Every pointer is an offset into the module's memory, and every matrix lies there row by row.

/** Inputs are rounded to this many steps each way, so that 2,048 products with a weight of 127 still fit 32 bits. */
const INPUT_STEPS: f32 = 8191;
const WEIGHT_STEPS: f32 = 127;

/**
 * Rounds rows of floats to bytes, with one scale for each row. Eight rows are interleaved two columns at a time, which
 * is the order in which `multiply` reads them.
 */
export function packWeights(from: usize, rows: i32, width: i32, to: usize, scales: usize): void {
  for (let row = 0; row < rows; row++) {
    const values = from + row * width * 4;
    const largest = largestMagnitude(values, width);
    store<f32>(scales + row * 4, largest / WEIGHT_STEPS);
    const first = to + (row & ~7) * width + (row & 7) * 2;
    for (let i = 0; i < width; i++) {
      const rounded = nearest<f32>(load<f32>(values + i * 4) * (WEIGHT_STEPS / largest));
      store<i8>(first + (i >> 1) * 16 + (i & 1), <i32>rounded);
    }
  }
}

/** Adds one row of packed weights to a row of floats. */
export function addPackedRow(weights: usize, scales: usize, row: i32, width: i32, to: usize): void {
  const scale = load<f32>(scales + row * 4);
  const first = weights + (row & ~7) * width + (row & 7) * 2;
  for (let i = 0; i < width; i++) {
    store<f32>(to + i * 4, load<f32>(to + i * 4) + scale * <f32>load<i8>(first + (i >> 1) * 16 + (i & 1)));
  }
}

/** Rounds rows of floats to 16 bits, with one scale for each row. Four rows are interleaved two columns at a time. */
export function packInputs(from: usize, rows: i32, width: i32, to: usize, scales: usize): void {
  for (let row = 0; row < rows; row++) {
    const values = from + row * width * 4;
    const largest = largestMagnitude(values, width);
    store<f32>(scales + row * 4, largest / INPUT_STEPS);
    const factor = f32x4.splat(INPUT_STEPS / largest);
    // Adding 1.5 * 2^23 leaves the rounded number in a float's low bits.
    const shift = f32x4.splat(12582912);
    let at = to + (row & ~3) * width * 2 + (row & 3) * 4;
    for (let i = 0; i < width; i += 4, at += 32) {
      const rounded = i32x4.sub(f32x4.add(f32x4.mul(v128.load(values + i * 4), factor), shift), shift);
      const narrow = i16x8.narrow_i32x4_s(rounded, rounded);
      v128.store32_lane(at, narrow, 0);
      v128.store32_lane(at, narrow, 1, 16);
    }
  }
}

/**
 * Computes inputs * weights' + biases in exact integers, four rows by eight outputs at a time. It reads and writes
 * whole groups of four rows.
 */
export function multiply(
  inputs: usize,
  inputScales: usize,
  rows: i32,
  width: i32,
  weights: usize,
  weightScales: usize,
  biases: usize,
  outputs: i32,
  to: usize,
): void {
  const stride = outputs * 4;
  for (let output = 0; output < outputs; output += 8) {
    for (let row = 0; row < rows; row += 4) {
      let a0 = i32x4.splat(0);
      let a1 = a0;
      let b0 = a0;
      let b1 = a0;
      let c0 = a0;
      let c1 = a0;
      let d0 = a0;
      let d1 = a0;
      let weight = weights + output * width;
      let input = inputs + row * width * 2;
      const end = weight + width * 8;
      do {
        const low = v128.load8x8_s(weight);
        const high = v128.load8x8_s(weight, 8);
        const a = v128.load32_splat(input);
        a0 = i32x4.add(a0, i32x4.dot_i16x8_s(a, low));
        a1 = i32x4.add(a1, i32x4.dot_i16x8_s(a, high));
        const b = v128.load32_splat(input, 4);
        b0 = i32x4.add(b0, i32x4.dot_i16x8_s(b, low));
        b1 = i32x4.add(b1, i32x4.dot_i16x8_s(b, high));
        const c = v128.load32_splat(input, 8);
        c0 = i32x4.add(c0, i32x4.dot_i16x8_s(c, low));
        c1 = i32x4.add(c1, i32x4.dot_i16x8_s(c, high));
        const d = v128.load32_splat(input, 12);
        d0 = i32x4.add(d0, i32x4.dot_i16x8_s(d, low));
        d1 = i32x4.add(d1, i32x4.dot_i16x8_s(d, high));
        weight += 16;
        input += 16;
      } while (weight < end);
      const at = to + row * stride + output * 4;
      const rowScales = inputScales + row * 4;
      const scales = weightScales + output * 4;
      const bias = biases + output * 4;
      storeScaled(at, a0, a1, rowScales, scales, bias);
      storeScaled(at + stride, b0, b1, rowScales + 4, scales, bias);
      storeScaled(at + 2 * stride, c0, c1, rowScales + 8, scales, bias);
      storeScaled(at + 3 * stride, d0, d1, rowScales + 12, scales, bias);
    }
  }
}

/**
 * Runs self-attention. Each row of `from` holds a token's query, key and value. `scratch` needs room for the keys of
 * one head and for one row of scores, with `rows` rounded up to a multiple of 16.
 */
export function attend(from: usize, rows: i32, width: i32, heads: i32, scratch: usize, to: usize): void {
  const size = width / heads;
  const stride = width * 12;
  const padded = (rows + 15) & ~15;
  const scores = scratch + size * padded * 4;
  const scale = <f32>1 / sqrt<f32>(<f32>size);
  memory.fill(scratch, 0, size * padded * 4);
  for (let head = 0; head < heads; head++) {
    const queries = from + head * size * 4;
    for (let row = 0; row < rows; row++) {
      const key = queries + row * stride + width * 4;
      for (let i = 0; i < size; i++) store<f32>(scratch + (i * padded + row) * 4, load<f32>(key + i * 4) * scale);
    }
    for (let row = 0; row < rows; row++) {
      combineRows(queries + row * stride, size, scratch, padded * 4, padded, scores);
      softmax(scores, rows);
      combineRows(scores, rows, queries + width * 8, stride, size, to + (row * width + head * size) * 4);
    }
  }
}

/** Adds `added` to `rows`, and applies layer normalisation to the sum in place. */
export function addAndNormalise(to: usize, added: usize, rows: i32, width: i32, gains: usize, biases: usize): void {
  for (let row = 0; row < rows; row++, to += width * 4, added += width * 4) {
    let sums = f32x4.splat(0);
    for (let i = 0; i < width * 4; i += 16) {
      const value = f32x4.add(v128.load(to + i), v128.load(added + i));
      v128.store(to + i, value);
      sums = f32x4.add(sums, value);
    }
    const mean = f32x4.splat(sumOfLanes(sums) / <f32>width);
    let squares = f32x4.splat(0);
    for (let i = 0; i < width * 4; i += 16) {
      const centred = f32x4.sub(v128.load(to + i), mean);
      squares = f32x4.add(squares, f32x4.mul(centred, centred));
    }
    const scale = f32x4.splat(1 / sqrt<f32>(sumOfLanes(squares) / <f32>width + 1e-12));
    for (let i = 0; i < width * 4; i += 16) {
      const normal = f32x4.mul(f32x4.sub(v128.load(to + i), mean), scale);
      v128.store(to + i, f32x4.add(f32x4.mul(normal, v128.load(gains + i)), v128.load(biases + i)));
    }
  }
}

/** Applies GELU in place, by its approximation x * sigmoid(1.5958 x + 0.0714 x^3). */
export function gelu(values: usize, count: i32): void {
  for (let i = 0; i < count * 4; i += 16) {
    const x = v128.load(values + i);
    const slope = f32x4.add(f32x4.mul(f32x4.mul(x, x), f32x4.splat(-0.0713548)), f32x4.splat(-1.5957691));
    v128.store(values + i, f32x4.div(x, f32x4.add(f32x4.splat(1), exp(f32x4.mul(x, slope)))));
  }
}

/** Sums `count` rows, each times its factor. `width` is a multiple of 16. */
function combineRows(factors: usize, count: i32, rows: usize, stride: i32, width: i32, to: usize): void {
  for (let column = 0; column < width * 4; column += 64) {
    let a = f32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
    for (let i = 0, at = rows + column; i < count; i++, at += stride) {
      const factor = v128.load32_splat(factors + i * 4);
      a = f32x4.add(a, f32x4.mul(factor, v128.load(at)));
      b = f32x4.add(b, f32x4.mul(factor, v128.load(at, 16)));
      c = f32x4.add(c, f32x4.mul(factor, v128.load(at, 32)));
      d = f32x4.add(d, f32x4.mul(factor, v128.load(at, 48)));
    }
    v128.store(to + column, a);
    v128.store(to + column, b, 16);
    v128.store(to + column, c, 32);
    v128.store(to + column, d, 48);
  }
}

function softmax(scores: usize, count: i32): void {
  const padded = (count + 3) & ~3;
  for (let i = count; i < padded; i++) store<f32>(scores + i * 4, -1e30);
  let largest = v128.load(scores);
  for (let i = 16; i < padded * 4; i += 16) largest = f32x4.pmax(largest, v128.load(scores + i));
  largest = largestLane(largest);
  let sums = f32x4.splat(0);
  for (let i = 0; i < padded * 4; i += 16) {
    const power = exp(f32x4.sub(v128.load(scores + i), largest));
    v128.store(scores + i, power);
    sums = f32x4.add(sums, power);
  }
  const scale = f32x4.splat(1 / sumOfLanes(sums));
  for (let i = 0; i < padded * 4; i += 16) v128.store(scores + i, f32x4.mul(v128.load(scores + i), scale));
}

/** Computes e^x as 2^n times a polynomial of the rest. It cuts x off at ±40, since subnormal floats are slow. */
@inline
function exp(x: v128): v128 {
  const power = f32x4.mul(f32x4.pmin(f32x4.pmax(x, f32x4.splat(-40)), f32x4.splat(40)), f32x4.splat(1.442695));
  const shift = f32x4.splat(12582912);
  const shifted = f32x4.add(power, shift);
  const rest = f32x4.sub(power, f32x4.sub(shifted, shift));
  let sum = f32x4.add(f32x4.mul(rest, f32x4.splat(0.00961813)), f32x4.splat(0.0555041));
  sum = f32x4.add(f32x4.mul(sum, rest), f32x4.splat(0.2402265));
  sum = f32x4.add(f32x4.mul(sum, rest), f32x4.splat(0.6931472));
  sum = f32x4.add(f32x4.mul(sum, rest), f32x4.splat(1));
  return i32x4.add(sum, i32x4.shl(shifted, 23));
}

@inline
function storeScaled(to: usize, low: v128, high: v128, rowScale: usize, scales: usize, biases: usize): void {
  const scale = v128.load32_splat(rowScale);
  const first = f32x4.mul(f32x4.mul(f32x4.convert_i32x4_s(low), scale), v128.load(scales));
  const second = f32x4.mul(f32x4.mul(f32x4.convert_i32x4_s(high), scale), v128.load(scales, 16));
  v128.store(to, f32x4.add(first, v128.load(biases)));
  v128.store(to, f32x4.add(second, v128.load(biases, 16)), 16);
}

/** The result is never 0, so it can be divided by. */
function largestMagnitude(values: usize, count: i32): f32 {
  let largest = f32x4.splat(1e-20);
  for (let i = 0; i < count * 4; i += 16) largest = f32x4.pmax(largest, f32x4.abs(v128.load(values + i)));
  return f32x4.extract_lane(largestLane(largest), 0);
}

@inline
function largestLane(lanes: v128): v128 {
  const halves = f32x4.pmax(lanes, v128.shuffle<f32>(lanes, lanes, 2, 3, 0, 1));
  return f32x4.pmax(halves, v128.shuffle<f32>(halves, halves, 1, 0, 3, 2));
}

@inline
function sumOfLanes(lanes: v128): f32 {
  const halves = f32x4.add(lanes, v128.shuffle<f32>(lanes, lanes, 2, 3, 0, 1));
  return f32x4.extract_lane(halves, 0) + f32x4.extract_lane(halves, 1);
}
