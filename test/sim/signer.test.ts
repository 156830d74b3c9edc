import { expect, test } from 'vitest';
import { cheapSigner } from './signer.js';

test('a signature has 64 bytes, and holds only for its signer and message', () => {
  const signature = cheapSigner('a').sign(Buffer.from('bc'));
  const other = cheapSigner('z');
  expect(signature).toHaveLength(64);
  expect(other.verify('a', Buffer.from('bc'), signature)).toBe(true);
  expect(other.verify('a', Buffer.from('bd'), signature)).toBe(false);
  expect(other.verify('z', Buffer.from('bc'), signature)).toBe(false);
  expect(other.verify('ab', Buffer.from('c'), signature)).toBe(false);
  expect(other.verify('a', Buffer.from('bc'), signature.subarray(1))).toBe(false);
});
