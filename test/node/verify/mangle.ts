import type { Codec, Random } from '../../../protocol/mod.js';

const LARGEST = Number.MAX_SAFE_INTEGER;
const LARGEST_VARINT = Buffer.from('ffffffffffffff0f', 'hex');
const NUMBERS = [0, 1, 255, 256, 65_536, 2 ** 31, 2 ** 32 - 1, 2 ** 47, LARGEST, LARGEST, LARGEST, -1, 0.5, NaN, 1e300];
const TEXTS = [
  '',
  ' ',
  '\0',
  '\ud800',
  '__proto__',
  'constructor',
  '(',
  '*',
  'http://',
  'javascript:1',
  'é'.repeat(3000),
];

export function pick<Item>(random: Random, items: readonly Item[]): Item {
  return items[Math.floor(random() * items.length)];
}

function noise(random: Random, length: number): Uint8Array {
  return Uint8Array.from({ length }, () => random() * 256);
}

function mangleBytes(random: Random, sample: Uint8Array): Uint8Array {
  const luck = random();
  if (luck < 0.1) return sample.slice(0, random() * sample.length);
  if (luck < 0.2) return noise(random, random() * 40);
  // One more protobuf field, which reaches those that the sample leaves out.
  const tag = 8 * Math.ceil(random() * 8);
  if (luck < 0.3) return Buffer.concat([sample, Uint8Array.of(tag, random() * 128)]);
  if (luck < 0.45) return Buffer.concat([sample, Uint8Array.of(tag + 2, 4), noise(random, 4)]);
  const bytes = Uint8Array.from(sample);
  for (let edits = 1 + random() * 3; edits >= 1; edits--) bytes[Math.floor(random() * bytes.length)] = random() * 256;
  return bytes;
}

/** A copy with one part, at any depth, replaced by an awkward value of its type. */
export function mangleValue(random: Random, value: unknown): unknown {
  if (typeof value === 'number') return pick(random, NUMBERS);
  if (typeof value === 'string') return pick(random, TEXTS);
  if (typeof value === 'boolean') return !value;
  if (value instanceof Uint8Array) return mangleBytes(random, value);
  if (Array.isArray(value)) {
    const luck = random();
    if (luck < 0.25) return luck < 0.1 ? value.slice(1) : [...value, ...value];
    const at = Math.floor(random() * value.length);
    return value.map((item, i) => (i === at ? mangleValue(random, item) : item));
  }
  if (typeof value !== 'object' || value?.constructor !== Object) return value;
  const [key, part] = pick(random, Object.entries(value)) ?? [];
  return key === undefined ? value : { ...value, [key]: random() < 0.1 ? undefined : mangleValue(random, part) };
}

/** Half the time a message that is well formed but makes no sense, and else one with damaged bytes. */
export function mangle<Message>(random: Random, codec: Codec<Message>, sample: Uint8Array): Uint8Array {
  try {
    if (random() < 0.5) {
      const bytes = Buffer.from(codec.encode(mangleValue(random, codec.decode(sample)) as Message));
      // No encoder here writes a number past the safe integers, but a stranger's can.
      const at = bytes.indexOf(LARGEST_VARINT);
      if (at >= 0 && random() < 0.7) bytes[at + LARGEST_VARINT.length - 1] = 0x7f;
      return bytes;
    }
  } catch {
    // The encoder would not take that value.
  }
  return mangleBytes(random, sample);
}
