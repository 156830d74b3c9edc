import { ByteReader, ByteWriter } from '../store/bytes.js';

/** Encodes whole numbers of up to 53 bits as varints. */
export function packNumbers(numbers: Iterable<number>): Uint8Array<ArrayBuffer> {
  const writer = new ByteWriter();
  for (const number of numbers) writer.varint(number);
  return writer.copy() as Uint8Array<ArrayBuffer>;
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

/** Gives each distinct value a number, in the order in which the values first appear. */
export class Numbering<Value> {
  readonly values: Value[] = [];
  private readonly numbers = new Map<Value, number>();

  of(value: Value): number {
    let number = this.numbers.get(value);
    if (number === undefined) this.numbers.set(value, (number = this.values.push(value) - 1));
    return number;
  }
}
