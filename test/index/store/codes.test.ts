import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BitReader, BitWriter } from '../../../index/encoding/bits.js';
import { ByteReader, ByteWriter } from '../../../index/encoding/bytes.js';
import { eliasFanoBits, readEliasFano, writeEliasFano } from '../../../index/encoding/elias-fano.js';
import { keyOfText, textOfKey } from '../../../index/store/postings/text-key.js';

/** Numbers around the powers of two, where codes change their length. */
const edge = (maxBits: number) =>
  fc
    .tuple(fc.nat(maxBits), fc.integer({ min: -2, max: 1 }))
    .map(([bits, off]) => Math.min(2 ** maxBits - 1, Math.max(0, 2 ** bits + off)));

test('bit codes of any order give back any 32-bit number', () => {
  const property = fc.property(fc.array(fc.tuple(fc.oneof(edge(32), fc.nat()), fc.nat(24))), (pairs) => {
    const out = new BitWriter();
    for (const [value, order] of pairs) out.code(value, order);
    out.align();
    const reader = new BitReader(out.copy(), 0);
    expect(pairs.map(([, order]) => [reader.code(order), order])).toEqual(pairs);
  });
  fc.assert(property, { numRuns: 1000 });
});

test('an Elias-Fano code has its stated size, and gives back its numbers from any bit', () => {
  const lists = edge(24).chain((top) =>
    fc.tuple(fc.constant(top + 1), fc.array(fc.nat(top), { minLength: 1, size: '+1' })),
  );
  const property = fc.property(fc.array(lists), (all) => {
    const out = new BitWriter();
    for (const [span, numbers] of all) writeEliasFano(out, Uint32Array.from(numbers).sort(), 0, numbers.length, span);
    out.align();
    let at = 0;
    for (const [span, numbers] of all) {
      expect(readEliasFano(out.copy(), at, numbers.length, span)).toEqual(numbers.toSorted((a, b) => a - b));
      at += eliasFanoBits(numbers.length, span);
    }
    expect(out.length).toBe(Math.ceil(at / 8));
  });
  fc.assert(property, { numRuns: 300 });
});

test('varints and texts come back as they were written', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\ud800', 'x'.repeat(200_000)));
  const property = fc.property(fc.array(fc.tuple(edge(53), text), { maxLength: 4 }), (pairs) => {
    const out = new ByteWriter();
    for (const [value, each] of pairs) {
      out.varint(value);
      out.text(each);
    }
    const reader = new ByteReader(out.copy());
    expect(pairs.map(() => [reader.varint(), reader.text()])).toEqual(pairs);
    expect(() => reader.varint()).toThrow('ends too early');
  });
  fc.assert(property);
});

test('texts are ordered as their UTF-8 bytes are', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '\ud7ff', '\ue000', '\uffff', '\u{10000}', '\u{10ffff}') });
  const property = fc.property(text, text, (a, b) => {
    expect(keyOfText(a) < keyOfText(b)).toBe(Buffer.compare(Buffer.from(a), Buffer.from(b)) < 0);
    expect(textOfKey(keyOfText(a))).toBe(a);
  });
  fc.assert(property);
});
