import { generateKeyPair, privateKeyFromProtobuf, privateKeyToProtobuf } from '@libp2p/crypto/keys';
import { peerIdFromPrivateKey } from '@libp2p/peer-id';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createSigner, generateKey } from '../../../protocol/libp2p/mod.js';

const message = Buffer.from('a page');

test("keys, ids and signatures are libp2p's", async () => {
  for (const key of [await generateKey(), privateKeyToProtobuf(await generateKeyPair('Ed25519'))]) {
    const [ours, theirs] = [createSigner(key), privateKeyFromProtobuf(key)];
    expect(ours.id).toBe(peerIdFromPrivateKey(theirs).toString());
    expect(await theirs.publicKey.verify(message, ours.sign(message))).toBe(true);
    expect(ours.verify(ours.id, message, await theirs.sign(message))).toBe(true);
  }
});

test('a changed message, another signer and garbage all fail without an error', async () => {
  const [a, b] = [createSigner(await generateKey()), createSigner(await generateKey())];
  const signature = a.sign(message);
  expect(b.verify(a.id, message, signature)).toBe(true);
  expect(b.verify(a.id, Buffer.from('a pagf'), signature)).toBe(false);
  expect(b.verify(b.id, message, signature)).toBe(false);
  const ids = fc.oneof(fc.string(), fc.constant(a.id), fc.stringMatching(/^12D3KooW[A-Ra-k]{44}$/));
  const signatures = fc.oneof(fc.uint8Array(), fc.uint8Array({ minLength: 64, maxLength: 64 }));
  fc.assert(fc.property(ids, signatures, (id, garbage) => !b.verify(id, message, garbage)));
  expect(() => createSigner(new Uint8Array(68))).toThrow(/not an Ed25519 key/);
});
