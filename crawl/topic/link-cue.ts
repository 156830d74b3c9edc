import { z } from 'zod';
import { hashText } from '../read/hash-text.js';
import type { Link } from '../read/page.js';
import { wordsOf } from '../read/words.js';
import { mentionOf } from './relevance.js';
import { ON_TOPIC, type Topic } from './topic.js';

/** A link is followed through at most this many pages in a row that are off the topic. */
export const MAX_DETOUR = 4;
const MAX_ANCHOR_WORDS = 5;
const MAX_WORDS_LENGTH = 100;
/** A page off the topic hands on this part of the relevance that led to it. */
const DECAY = 0.5;
/** These weights are hundredths of log-odds. */
const WEIGHTS = { anchor: 300, context: 200, source: 200, detour: 25, listing: 150 };
const MAX_STRENGTH = 1000;

const whole = z.number().int().nonnegative();

export const linkCueSchema = z.object({
  /** What the anchor, the words around it and the linking page promise together, in hundredths of log-odds. */
  strength: whole.max(MAX_STRENGTH),
  /** The relevance of the pages on the way here, in percent. The nearest count most. */
  inherited: whole.max(100),
  /** How many pages in a row were off the topic on the way here. */
  detour: whole.max(MAX_DETOUR + 1),
  /** The first words of the anchor, and a hash of the linking page. The crawler learns what such links lead to. */
  words: z.string().max(MAX_WORDS_LENGTH),
  source: whole.max(2 ** 32),
});

/** What a link's own page says about it. It travels with the URL to the crawler of its host. */
export type LinkCue = z.infer<typeof linkCueSchema>;

/** How much of the topic a link's anchors and its context name, each from 0 to 1. */
export interface LinkEvidence {
  anchor: number;
  context: number;
  words: string;
}

interface LinkingPage {
  url: string;
  relevance?: number;
  cue?: LinkCue;
}

const NO_EVIDENCE: LinkEvidence = { anchor: 0, context: 0, words: '' };

/** Maps the target of each link to its evidence. Of several anchors for one target, the best counts. */
export function evidenceOf(topic: Topic, links: Link[], contexts?: Map<string, string>): Map<string, LinkEvidence> {
  const evidence = new Map<string, LinkEvidence>();
  for (const { url, text } of links) {
    const words = wordsOf(text);
    const anchor = mentionOf(topic, words);
    const known = evidence.get(url);
    if (known && known.anchor >= anchor) continue;
    const context = known?.context ?? mentionOf(topic, wordsOf(contexts?.get(url) ?? ''));
    evidence.set(url, {
      anchor,
      context,
      words: words.slice(0, MAX_ANCHOR_WORDS).join(' ').slice(0, MAX_WORDS_LENGTH),
    });
  }
  return evidence;
}

/** A sitemap or feed is promising in itself, since it shows many addresses for one fetch. */
export function cueOf({ url, relevance = 0, cue }: LinkingPage, evidence = NO_EVIDENCE, isListing = false): LinkCue {
  const { anchor, context, words } = evidence;
  const inherited = Math.max(relevance, (DECAY * (cue?.inherited ?? 0)) / 100);
  const passed = relevance >= ON_TOPIC ? 0 : (cue?.detour ?? 0) + 1;
  // A link that names the topic is followed however long the way has been.
  const detour = Math.min(passed, anchor >= ON_TOPIC ? MAX_DETOUR : MAX_DETOUR + 1);
  // The squares make a part of the topic, such as one word of two, count for little.
  const strength =
    WEIGHTS.anchor * anchor ** 2 +
    WEIGHTS.context * context ** 2 * (1 - anchor / 2) +
    WEIGHTS.source * inherited ** 2 +
    WEIGHTS.detour * (MAX_DETOUR + 1 - detour) +
    WEIGHTS.listing * Number(isListing);
  return {
    strength: Math.round(strength),
    inherited: Math.round(100 * inherited),
    detour,
    words,
    source: hashText(url),
  };
}
