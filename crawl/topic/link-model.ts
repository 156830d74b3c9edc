import { hashText } from '../read/hash-text.js';
import { wordsOfAddress } from '../read/words.js';
import { hostOf, pathOf } from '../url/url.js';
import type { LinkCue } from './link-cue.js';
import { promiseOfOdds } from './promise.js';
import { mentionOf } from './relevance.js';
import type { Topic } from './topic.js';

/** Features share this many weights by their hashes, so a model's size is fixed. */
const SLOTS = 1 << 14;
const MAX_PREFIXES = 6;
const MAX_ADDRESS_WORDS = 10;
/** These are log-odds: of a link that says nothing, and what the topic in its address adds. */
const BASE_ODDS = -3.75;
const ADDRESS_ODDS = 3;
/** A table of contents leads to more for one fetch than a page at the end of a long path does. */
const CONTENTS_ODDS = 1;
const ODDS_PER_SEGMENT = -0.1;
const CONTENTS = /(?:\/|\b(?:index|contents?|toc|overview|summary|sitemap|categor(?:y|ies)|topics?)(?:\.\w+)?)$/i;
/** A site is looked over before it is given up. This is added after its first page, and fades with each further one. */
const EXPLORATION_ODDS = 2.5;
const LEARNING_RATE = 0.3;
/** AdaGrad starts from this sum of squares, so that a feature's first example does not decide too much. */
const FIRST_SQUARES = 0.3;

/**
 * Predicts whether a link leads to the topic. It is a logistic regression that starts from fixed odds, and learns from
 * each fetch which hosts, folders, linking pages and words of anchors and addresses raise or lower them.
 */
export class LinkModel {
  /** Each slot has a weight, and the sum of the squares of its gradients. The counts of fetches from hosts follow. */
  private readonly slots = new Float32Array(3 * SLOTS);

  constructor(saved?: Uint8Array) {
    if (saved?.length === this.slots.byteLength) new Uint8Array(this.slots.buffer).set(saved);
  }

  promiseOf(topic: Topic, url: string, cue: LinkCue): number {
    const visits = this.slots[visitsSlotOf(url)];
    const exploration = visits > 0 ? EXPLORATION_ODDS / Math.sqrt(visits) : 0;
    return promiseOfOdds(this.predict(topic, url, cue).logOdds + exploration);
  }

  /** `reward` says how good the page behind the link was, from 0 to 1. A seed has no cue. */
  learn(topic: Topic, url: string, cue: LinkCue | undefined, reward: number): void {
    const { slots } = this;
    slots[visitsSlotOf(url)]++;
    if (!cue) return;
    const { logOdds, features } = this.predict(topic, url, cue);
    const error = reward - 1 / (1 + Math.exp(-logOdds));
    for (const [slot, value] of features) {
      slots[slot + 1] += error * error;
      slots[slot] += (LEARNING_RATE * error * value) / Math.sqrt(FIRST_SQUARES + slots[slot + 1]);
    }
  }

  save(): Uint8Array {
    return new Uint8Array(this.slots.slice().buffer);
  }

  private predict(topic: Topic, url: string, cue: LinkCue): { logOdds: number; features: [number, number][] } {
    const path = pathOf(url);
    const words = wordsOfAddress(path.replace(/\.\w{2,4}$/, ''));
    const features = featuresOf(hostOf(url), words, cue);
    const fixed =
      BASE_ODDS +
      cue.strength / 100 +
      ADDRESS_ODDS * mentionOf(topic, words) ** 2 +
      (CONTENTS.test(path) ? CONTENTS_ODDS : 0) +
      ODDS_PER_SEGMENT * path.split('/').length;
    return { logOdds: features.reduce((sum, [slot, value]) => sum + this.slots[slot] * value, fixed), features };
  }
}

function visitsSlotOf(url: string): number {
  return 2 * SLOTS + (hashText(hostOf(url)) % SLOTS);
}

/** Returns slots with their values. A group of features weighs the same however many members it has. */
function featuresOf(host: string, words: string[], cue: LinkCue): [number, number][] {
  const prefixes = words.slice(0, MAX_PREFIXES).map((_, i) => `${host} ${words.slice(0, i + 1).join(' ')}`);
  const groups = [
    [host],
    [`from ${cue.source}`],
    prefixes,
    words.slice(-MAX_ADDRESS_WORDS).map((word) => `address ${word}`),
    cue.words === '' ? [] : cue.words.split(' ').map((word) => `anchor ${word}`),
  ];
  return groups.flatMap((group) =>
    group.map((name): [number, number] => [2 * (hashText(name) % SLOTS), 1 / Math.sqrt(group.length)]),
  );
}
