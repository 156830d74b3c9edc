import { LRUCache } from 'lru-cache';
import type { Page } from '../read/page.js';
import { wordsOf, wordsOfAddress } from '../read/words.js';
import { pathOf } from '../url/url.js';
import { TermMatcher } from './term-matcher.js';
import { FULL_WEIGHT, type Topic } from './topic.js';

/** A page is judged by this many characters of its text, its headings and its furniture. */
const MAX_JUDGED_TEXT = 50_000;
const MAX_JUDGED_HEADINGS = 2000;
const MAX_JUDGED_REST = 5000;
/** Each is the belief that a page is about a term, given only that the term stands there. */
const IN_TITLE = 0.6;
const IN_ADDRESS = 0.55;
const IN_HEADINGS = 0.2;
const IN_FURNITURE = 0.15;
const ALL_OVER_TEXT = 0.85;
/** A term that occurs once in this many words earns about half of `ALL_OVER_TEXT`. */
const WORDS_PER_MENTION = 250;

export type JudgedPage = Pick<Page, 'url' | 'title' | 'description' | 'headings' | 'text' | 'rest'>;

/** The words of each part of a page. */
export type WordsByPart = Record<'title' | 'address' | 'headings' | 'text' | 'rest', string[]>;

const matchers = new LRUCache<Topic, TermMatcher>({ max: 16 });

function matcherOf(topic: Topic): TermMatcher {
  let matcher = matchers.get(topic);
  if (!matcher) matchers.set(topic, (matcher = new TermMatcher(topic.terms.map(({ word }) => word))));
  return matcher;
}

export function wordsOfPage({ url, title, description, headings, text, rest = '' }: JudgedPage): WordsByPart {
  return {
    title: wordsOf(title),
    address: wordsOfAddress(pathOf(url)),
    headings: wordsOf(`${description} ${headings.join(' ').slice(0, MAX_JUDGED_HEADINGS)}`),
    text: wordsOf(text.slice(0, MAX_JUDGED_TEXT)),
    rest: wordsOf(rest.slice(0, MAX_JUDGED_REST)),
  };
}

/** Returns for each of the matcher's terms how much the page is about it, from 0 to 1. */
export function prominenceOf(matcher: TermMatcher, words: WordsByPart): number[] {
  const [title, address, headings, rest] = [words.title, words.address, words.headings, words.rest].map((part) =>
    matcher.count(part),
  );
  return matcher.count(words.text).map((mentions, i) => {
    const density = mentions / (mentions + 1 + words.text.length / WORDS_PER_MENTION);
    const beliefs = [
      IN_TITLE * Math.min(1, title[i]),
      IN_ADDRESS * Math.min(1, address[i]),
      IN_HEADINGS * Math.min(1, headings[i]),
      IN_FURNITURE * Math.min(1, rest[i]),
      ALL_OVER_TEXT * density,
    ];
    return 1 - beliefs.reduce((doubt, belief) => doubt * (1 - belief), 1);
  });
}

/** Returns a page's relevance, from 0 to 1. It depends on nothing but the topic and the page. */
export function relevanceOf(topic: Topic, page: JudgedPage): number {
  return weighted(topic, prominenceOf(matcherOf(topic), wordsOfPage(page)));
}

/** Returns how much of the topic a few words name, from 0 to 1. */
export function mentionOf(topic: Topic, words: string[]): number {
  return weighted(topic, matcherOf(topic).count(words));
}

function weighted({ terms }: Topic, amounts: number[]): number {
  const total = terms.reduce((sum, { weight }, i) => sum + weight * Math.min(1, amounts[i]), 0);
  return Math.min(FULL_WEIGHT, Math.round(total)) / FULL_WEIGHT;
}
