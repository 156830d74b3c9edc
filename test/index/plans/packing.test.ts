import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, unpack } from '../../../index/mod.js';

const FORMS = ['varint', 'id'] as const;

test.each(FORMS)('any count comes back from its %s', (form) => {
  fc.assert(
    fc.property(fc.oneof(fc.nat(), fc.maxSafeNat()), (count) => {
      const bytes = pack((packer) => packer[form](count));
      expect(unpack(bytes, (input) => input[form]())).toBe(count);
    }),
  );
});

test.each([Infinity, -Infinity, NaN, -1, 0.5, 2 ** 53])('%d is refused', (value) => {
  for (const form of FORMS) expect(() => pack((packer) => packer[form](value))).toThrow(RangeError);
});
