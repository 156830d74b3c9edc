import { digestOf } from '../model/digest.js';
import { tryDecode } from '../model/method.js';
import { Signed } from '../wire/swarm.js';
import { PageVectors } from '../wire/vectors.js';
import type { RecordSigner } from './record-signer.js';

/** This is a decoded record of a page's vectors. */
export interface VectorRecord extends PageVectors {
  /** The stamp leaves the signature out, so two members that embed one page make records that count as the same. */
  stamp: number;
  bytes: Uint8Array;
}

export function signVectors(recordSigner: RecordSigner, vectors: PageVectors): VectorRecord {
  const signed = recordSigner.sign('vectors', PageVectors.encode(vectors));
  return { ...vectors, stamp: digestOf(signed.payload), bytes: Signed.encode(signed) };
}

/** Returns undefined if the bytes are malformed. Given `recordSigner`, it also checks the signature. */
export function openVectors(bytes: Uint8Array, recordSigner?: RecordSigner): VectorRecord | undefined {
  return tryDecode(() => {
    const signed = Signed.decode(bytes);
    if (recordSigner?.verify('vectors', signed) === false) return undefined;
    const { id, page, model, codes } = PageVectors.decode(signed.payload);
    return { id, page, model, codes, stamp: digestOf(signed.payload), bytes };
  });
}
