import { embeddedPassages, encodeVectors } from '../../index/mod.js';
import {
  EMBED_PAGE,
  type OpenRecord,
  openVectors,
  PageRecord,
  type PeerId,
  RecordKind,
  Refusal,
  signVectors,
  unanswered,
  unpackContent,
  type VectorRecord,
} from '../../protocol/mod.js';
import { modelId } from '../inference/pins.js';
import type { Swarm } from '../membership/swarm.js';
import { checkRecord, stampOf } from '../pages/entry.js';
import type { World } from '../runtime/world.js';

/** At most this many pages of other members are being embedded here at once. */
const PAGES_FOR_OTHERS = 8;
const EMBEDDING_TIMEOUT_MS = 60_000;

/** Makes the signed vectors of one page, with this node's model or another member's, and does so for other members. */
export class PageEmbedder {
  private forOthers = 0;

  constructor(
    private readonly world: Pick<World, 'models' | 'giveWay'>,
    private readonly swarm: Swarm,
  ) {
    const { rpc, roster, recordSigner, self } = swarm;
    rpc.handle(EMBED_PAGE, async ({ model, record: bytes }) => {
      if (model !== roster.get(self)?.model) throw new Refusal('not-ready', 'this node does not offer that model');
      if (this.forOthers >= PAGES_FOR_OTHERS) throw new Refusal('busy', 'this node is embedding other pages');
      const record = checkRecord(recordSigner, bytes);
      if (record?.header.kind !== RecordKind.page) throw new Refusal('forbidden', 'that is no signed page');
      this.forOthers++;
      const vectors = await this.here(record).finally(() => this.forOthers--);
      return { records: vectors ? [new Uint8Array(vectors.bytes)] : [] };
    });
  }

  /** Returns undefined if this node's model is not ready. */
  async here(record: OpenRecord): Promise<VectorRecord | undefined> {
    const { models, giveWay } = this.world;
    if (models?.states.embedder !== 'ready') return undefined;
    const pin = models.pins.embedder;
    const page = unpackContent(record);
    const language = page?.language ?? '';
    const isKnown = language === '' || pin.languages.length === 0 || pin.languages.includes(language);
    const passages: Float32Array[] = [];
    for (const text of page && isKnown ? embeddedPassages(page) : []) {
      await giveWay?.();
      const vector = await models.embed(text, 'background');
      if (vector === undefined) return undefined;
      passages.push(vector);
    }
    const codes = encodeVectors(passages);
    return signVectors(this.swarm.recordSigner, {
      id: record.id,
      page: stampOf(record.wire),
      model: modelId(pin),
      codes,
    });
  }

  /** Returns undefined if the member does not answer, or answers with the vectors of something else. */
  async at(peer: PeerId, model: number, record: OpenRecord): Promise<VectorRecord | undefined> {
    const { rpc, recordSigner } = this.swarm;
    const request = { model, record: PageRecord.encode(record.wire) };
    const answer = await rpc.call(peer, EMBED_PAGE, request, { timeoutMs: EMBEDDING_TIMEOUT_MS }).catch(unanswered);
    const bytes = answer?.records.at(0);
    const vectors = bytes && openVectors(bytes, recordSigner);
    return vectors?.id === record.id && vectors.page === stampOf(record.wire) ? vectors : undefined;
  }
}
