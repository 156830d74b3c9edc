import { LRUCache } from 'lru-cache';
import type { LinkCue } from '../../topic/link-cue.js';
import { LinkModel } from '../../topic/link-model.js';
import type { Job } from '../model/job.js';
import { type CrawlRecords, KEYS } from '../state/records.js';

const MAX_MODELS = 32;
/** A model is stored after this many examples, so a restart loses fewer than that. */
const SAVE_EVERY = 16;

/** Keeps what this crawler has learnt about the links of each job with a topic. */
export class LinkScorer {
  private readonly models = new LRUCache<string, { model: LinkModel; examples: number }>({ max: MAX_MODELS });

  constructor(private readonly records: CrawlRecords) {}

  promiseOf({ id, topic }: Job, url: string, cue: LinkCue): number {
    return topic ? this.open(id).model.promiseOf(topic, url, cue) : 0;
  }

  learn({ id, topic }: Job, url: string, cue: LinkCue | undefined, reward: number): void {
    if (!topic) return;
    const open = this.open(id);
    open.model.learn(topic, url, cue, reward);
    if (++open.examples % SAVE_EVERY === 0) this.records.store.setRaw(KEYS.linkModel(id), open.model.save());
  }

  private open(id: string): { model: LinkModel; examples: number } {
    let open = this.models.get(id);
    if (!open) {
      open = { model: new LinkModel(this.records.store.getBytes(KEYS.linkModel(id))), examples: 0 };
      this.models.set(id, open);
    }
    return open;
  }
}
