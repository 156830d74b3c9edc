import { createHash } from 'node:crypto';
import type { PeerId, Signer } from '../../protocol/model/transport.js';

/** 64 bytes, as an Ed25519 signature is. The id's length keeps id and message apart. */
function digest(signer: PeerId, message: Uint8Array): Buffer {
  return createHash('sha512').update(`${signer.length}:${signer}`).update(message).digest();
}

/** A hash in place of a signature: a changed message or another signer fails, but anyone could forge it. */
export function cheapSigner(id: PeerId): Signer {
  return {
    id,
    sign: (message) => digest(id, message),
    verify: (signer, message, signature) => digest(signer, message).equals(signature),
  };
}
