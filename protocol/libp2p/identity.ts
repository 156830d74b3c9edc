import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { base58btc } from 'multiformats/bases/base58';
import type { PeerId, Signer } from '../model/transport.js';

// libp2p's encodings of an Ed25519 key are fixed prefixes and raw bytes, so signing need not load libp2p.
/** This starts the protobuf `PrivateKey {Type: Ed25519, Data: 64 bytes}`. The seed and the public key follow. */
const PRIVATE_KEY_PREFIX = Buffer.from('08011240', 'hex');
/** This starts an identity multihash of the protobuf `PublicKey {Type: Ed25519, Data: 32 bytes}`. */
const PEER_ID_PREFIX = Buffer.from('002408011220', 'hex');
const KEY_BYTES = 32;
const PEER_ID_TEXT = /^12D3KooW[1-9A-HJ-NP-Za-km-z]{44}$/;
const CACHED_KEYS = 4096;

export async function generateKey(): Promise<Uint8Array> {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519', {
    privateKeyEncoding: { type: 'pkcs8', format: 'der' },
    publicKeyEncoding: { type: 'spki', format: 'der' },
  });
  return Buffer.concat([PRIVATE_KEY_PREFIX, privateKey.subarray(-KEY_BYTES), publicKey.subarray(-KEY_BYTES)]);
}

function stripPrefix(prefix: Buffer, bytes: Uint8Array, length: number): Buffer | undefined {
  const fits = bytes.length === prefix.length + length && prefix.equals(bytes.subarray(0, prefix.length));
  return fits ? Buffer.from(bytes.subarray(prefix.length)) : undefined;
}

/** Extracts the public key from an Ed25519 peer id. Returns undefined for any other text. */
export function publicKeyBytes(id: PeerId): Buffer | undefined {
  return PEER_ID_TEXT.test(id) ? stripPrefix(PEER_ID_PREFIX, base58btc.baseDecode(id), KEY_BYTES) : undefined;
}

export function createSigner(key: Uint8Array): Signer {
  const pair = stripPrefix(PRIVATE_KEY_PREFIX, key, 2 * KEY_BYTES);
  if (!pair) throw Object.assign(new Error('The identity is not an Ed25519 key'), { code: 'bad-key' });
  const curve = { kty: 'OKP', crv: 'Ed25519' };
  const privateKey = createPrivateKey({
    format: 'jwk',
    key: { ...curve, d: pair.toString('base64url', 0, KEY_BYTES), x: pair.toString('base64url', KEY_BYTES) },
  });
  const publicKeys = new LRUCache<PeerId, KeyObject>({ max: CACHED_KEYS });

  function publicKeyOf(id: PeerId): KeyObject | undefined {
    const cached = publicKeys.get(id);
    if (cached) return cached;
    const bytes = publicKeyBytes(id);
    if (!bytes) return undefined;
    const publicKey = createPublicKey({ format: 'jwk', key: { ...curve, x: bytes.toString('base64url') } });
    publicKeys.set(id, publicKey);
    return publicKey;
  }

  return {
    id: base58btc.baseEncode(Buffer.concat([PEER_ID_PREFIX, pair.subarray(KEY_BYTES)])),
    sign: (message) => sign(null, message, privateKey),
    verify(signer, message, signature) {
      const publicKey = publicKeyOf(signer);
      return publicKey !== undefined && verify(null, message, publicKey, signature);
    },
  };
}
