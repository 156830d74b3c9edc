import { GET_MODEL_PIECE, type PeerId, Refusal, unanswered } from '../../protocol/mod.js';
import type { Models } from '../inference/model-runner.js';
import type { Swarm } from '../membership/swarm.js';
import { NodeError } from '../runtime/errors.js';

const PIECE_BYTES = 1024 * 1024;

/** Lets other members fetch the files of this node's models. */
export function serveModels({ rpc }: Swarm, models: Models | undefined): void {
  rpc.handle(GET_MODEL_PIECE, async ({ sha256, offset }) => {
    const bytes = await models?.read(sha256, offset, PIECE_BYTES);
    if (bytes === undefined) throw new Refusal('not-ready', 'this node does not have that file');
    return { bytes };
  });
}

/** Lists the other members that say that they have a model. */
export function membersWithModel({ roster, rpc, self }: Swarm): PeerId[] {
  const members = roster.active().filter(({ id, model }) => id !== self && model > 0 && !rpc.health.isDistrusted(id));
  return members.map(({ id }) => id).sort((a, b) => rpc.health.penalty(a) - rpc.health.penalty(b));
}

/** Yields a file of a model from other members, and turns to the next where one fails. The caller checks its hash. */
export async function* fetchFromMembers(
  swarm: Swarm,
  { sha256, bytes }: { sha256: string; bytes: number },
): AsyncGenerator<Uint8Array> {
  let offset = 0;
  for (const peer of membersWithModel(swarm)) {
    while (offset < bytes) {
      const piece = await swarm.rpc.call(peer, GET_MODEL_PIECE, { sha256, offset }).catch(unanswered);
      if (piece?.bytes.length !== Math.min(PIECE_BYTES, bytes - offset)) break;
      offset += piece.bytes.length;
      yield piece.bytes;
    }
  }
  if (offset < bytes) throw new NodeError('model-unavailable', 'no member that answers has this model');
}
