import {
  type BodyPositions,
  type Snippet,
  snippet,
  type SnippetOptions,
  snippetPlace,
  splitSections,
  withoutSection,
  type Word,
} from '../../../index/mod.js';
import {
  type PageContent,
  type PassageSection,
  peekBlocks,
  peekUnquotable,
  type StoredBlock,
  type StoredRange,
} from '../../../protocol/mod.js';
import { QuotableText } from './quotable-text.js';
import { sectionAt } from './section-name.js';

/** This caps the text that is unpacked when the matching words are very long or far apart. */
const MAX_STRETCH_BYTES = 32 * 1024;
/** If the words' best place may not be quoted, this much of the text is searched for another. */
const MAX_SEARCHED_BYTES = 512 * 1024;
/** A page that has none of the words is shown by the first prose within this much of its text. */
const LEAD_BYTES = 8 * 1024;
/** A further section is shown only if it scores this share of the best one's score. */
const MIN_SECTION_SHARE = 0.6;
/** For each section that is wanted, this many are tried, since several may lie under one heading. */
const TRIES_PER_SECTION = 2;
/** Matches the dots that lead from an entry to its page number, in a table of contents or an index. */
const DOT_LEADER = /(?:\. ?){5}\d/;
/** This many sections with such entries are passed over for the text that they point to. */
const MAX_LISTINGS = 3;

export interface Passage extends Snippet {
  section?: PassageSection;
}

/**
 * Makes a page's snippet from the section that answers best. Only the stretch of it where the index finds the words
 * closest together is unpacked. If the text has none of the words where it may be quoted, the page's description is used
 * instead, or else its first prose.
 */
export function passageOf(
  content: PageContent,
  title: string,
  words: Word[],
  places: BodyPositions | undefined,
): Passage {
  const { description, language, maxSnippet } = content;
  if (content.nosnippet || maxSnippet === 0) return { text: '', highlights: [] };
  const quoter = new Quoter(content, title, words);
  const isInText = places !== undefined && hasWordsInText(places);
  const passage =
    places === undefined ? quoter.fromStart(MAX_STRETCH_BYTES) : isInText ? quoter.pastListings(places) : undefined;
  if (passage !== undefined && (passage.highlights.length > 0 || passage.isUnderMatch)) return passage;
  const elsewhere = isInText && quoter.hasUnquotable ? quoter.fromStart(MAX_SEARCHED_BYTES) : undefined;
  if (elsewhere?.highlights.length) return elsewhere;
  if (description.trim() !== '') return snippet(description, language, words, { limit: maxSnippet });
  return passage ?? quoter.fromStart(LEAD_BYTES);
}

/** Makes the snippets of up to `most` sections that answer well, best first. The first is that of `passageOf`. */
export function passagesOf(
  content: PageContent,
  title: string,
  words: Word[],
  places: BodyPositions | undefined,
  most: number,
): Passage[] {
  const passages = [passageOf(content, title, words, places)];
  if (most <= 1 || places === undefined || passages[0].text === '') return passages;
  const quoter = new Quoter(content, title, words);
  const best = snippetPlace(places, words);
  let rest = withoutSection(places, best.section);
  for (let tries = TRIES_PER_SECTION * most; tries > 0 && passages.length < most && hasWordsInText(rest); tries--) {
    const { section, score } = snippetPlace(rest, words);
    if (score < MIN_SECTION_SHARE * best.score) break;
    const passage = quoter.atBestPlace(rest);
    const isNew = passage.section !== undefined && passages.every((other) => other.section?.id !== passage.section?.id);
    if (isNew && isAnswer(passage)) passages.push(passage);
    rest = withoutSection(rest, section);
  }
  return passages;
}

/** Tells whether a passage shows the words, and is more than an entry that says where they stand. */
function isAnswer({ text, highlights, isUnderMatch }: Passage & { isUnderMatch?: boolean }): boolean {
  return (highlights.length > 0 || isUnderMatch === true) && !DOT_LEADER.test(text);
}

function hasWordsInText({ positions, textOffsets }: BodyPositions): boolean {
  return positions.some((some) => some.length > 0 && some[0] < textOffsets.words);
}

/** Quotes one page. All offsets here count the bytes of its text. */
class Quoter {
  readonly hasUnquotable: boolean;
  private readonly text: QuotableText;

  constructor(
    private readonly content: PageContent,
    private readonly title: string,
    private readonly words: Word[],
  ) {
    const unquotable = peekUnquotable(content);
    this.hasUnquotable = unquotable.length > 0;
    this.text = new QuotableText(content, unquotable);
  }

  /** Works like `atBestPlace`, but quotes a table of contents or an index only if nothing else answers well. */
  pastListings(places: BodyPositions): Passage & { isUnderMatch?: boolean } {
    const best = this.atBestPlace(places);
    if (!DOT_LEADER.test(best.text)) return best;
    const first = snippetPlace(places, this.words);
    let rest = withoutSection(places, first.section);
    for (let tries = MAX_LISTINGS; tries > 0 && hasWordsInText(rest); tries--) {
      const { section, score } = snippetPlace(rest, this.words);
      if (score < MIN_SECTION_SHARE * first.score) break;
      const passage = this.atBestPlace(rest);
      if (isAnswer(passage)) return passage;
      rest = withoutSection(rest, section);
    }
    return best;
  }

  /** `isUnderMatch` is true if the passage is the start of a section whose heading has the words. */
  atBestPlace(places: BodyPositions): Passage & { isUnderMatch?: boolean } {
    const { content, title, text } = this;
    const { section: index, bytes, present, weights, isNamedByHeading } = snippetPlace(places, this.words);
    const stretch = { start: bytes[0], end: Math.min(bytes[1], bytes[0] + MAX_STRETCH_BYTES, content.textBytes) };
    const blocks = peekBlocks(content, stretch);
    const sections = splitSections(content.textBytes, blocks);
    const section = sections.at(index);
    if (section === undefined) return this.quote(stretch, blocks, { present });
    const { name, headingEnd } = sectionAt(content, title, blocks, section, text);
    // A heading that the result shows is not quoted again, and one with no text of its own leads to what follows it.
    const start = Math.max(stretch.start, section.start, headingEnd);
    const hasText = blocks.some((block) => block.end > section.headingEnd && block.start < section.end);
    const end = hasText ? Math.min(stretch.end, section.end) : stretch.end;
    const passage = this.quote(
      { start, end },
      blocks,
      isNamedByHeading && headingEnd > 0 ? { isFromStart: true } : { present, weights },
    );
    if (passage.text === '') return this.quote(stretch, blocks, { present });
    return { ...passage, ...(name && { section: name }), isUnderMatch: isNamedByHeading && name !== undefined };
  }

  fromStart(bytes: number): Passage & { isUnderMatch?: undefined } {
    const range = { start: 0, end: Math.min(bytes, this.content.textBytes) };
    return this.quote(range, peekBlocks(this.content, range), {});
  }

  private quote(range: StoredRange, all: StoredBlock[], choice: SnippetOptions): Snippet {
    const { language, textBytes, maxSnippet } = this.content;
    const { text, blocks } = this.text.withBlocks(range, all);
    const cuts = (offset: number): boolean =>
      all.length === 0
        ? offset > 0 && offset < textBytes
        : all.some(({ start, end }) => start < offset && offset < end);
    const options = { ...choice, limit: maxSnippet, before: cuts(range.start), after: cuts(range.end), blocks };
    const body = range.start === 0 && all.length === 0 ? afterTitle(text, this.title) : undefined;
    const fresh = body === undefined ? undefined : snippet(body, language, this.words, options);
    return fresh?.highlights.length ? fresh : snippet(text, language, this.words, options);
  }
}

/** Returns the text after the first line if the title contains that line, and otherwise undefined. */
function afterTitle(text: string, title: string): string | undefined {
  const end = text.indexOf('\n');
  // Generated pages end a heading with the mark of its permanent link.
  const line = text.slice(0, Math.max(0, end)).replace(/[¶#]$/, '').trim();
  return line !== '' && title.includes(line) ? text.slice(end + 1) : undefined;
}
