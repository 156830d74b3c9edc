import type { PeerId, Signer } from '../model/transport.js';
import type { Signed } from '../wire/swarm.js';

/** A signature holds for one kind of record in one swarm, so it cannot be replayed as another or elsewhere. */
export type SignedKind =
  | 'member'
  | 'absence'
  | 'page'
  | 'vectors'
  | 'job'
  | 'consent'
  | 'admission'
  | 'sponsorship'
  | 'expulsion'
  | 'resignation';

/**
 * A signature is Ed25519 over the text `rookery/KIND/SWARM`, a zero byte, and the payload. `SWARM` is the manifest's
 * id.
 */
export class RecordSigner {
  constructor(
    private readonly signer: Signer,
    private readonly swarm: string,
  ) {}

  get id(): PeerId {
    return this.signer.id;
  }

  sign(kind: SignedKind, payload: Uint8Array): Signed {
    const signature = this.signer.sign(this.bind(kind, payload));
    return { signer: this.id, payload: Uint8Array.from(payload), signature: Uint8Array.from(signature) };
  }

  verify(kind: SignedKind, signed: Signed): boolean {
    return this.signer.verify(signed.signer, this.bind(kind, signed.payload), signed.signature);
  }

  private bind(kind: SignedKind, payload: Uint8Array): Uint8Array {
    return Buffer.concat([Buffer.from(`rookery/${kind}/${this.swarm}\0`), payload]);
  }
}
