import { ByteReader, ByteWriter } from './bytes.js';

/** Encodes whole numbers of up to 53 bits as varints. */
export function packNumbers(numbers: Iterable<number>): Uint8Array<ArrayBuffer> {
  const writer = new ByteWriter();
  for (const number of numbers) writer.varint(number);
  return writer.copy();
}

/** Throws a RangeError if the bytes are malformed. */
export function unpackNumbers(bytes: Uint8Array): number[] {
  const numbers: number[] = [];
  for (const reader = new ByteReader(bytes); !reader.done;) numbers.push(reader.varint());
  return numbers;
}

export function packAscending(numbers: readonly number[]): Uint8Array<ArrayBuffer> {
  return packNumbers(numbers.map((number, i) => number - (i === 0 ? 0 : numbers[i - 1])));
}

export function unpackAscending(bytes: Uint8Array): number[] {
  let sum = 0;
  return unpackNumbers(bytes).map((gap) => (sum += gap));
}
