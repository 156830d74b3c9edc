import { splitSections, type TextSection } from '../analysis/sections.js';
import type { Document, DocumentBlock, EmbeddedText } from '../model/mod.js';

/** A page gets one passage for each this many characters, so that its vectors take far less room than its text. */
const CHARACTERS_PER_PASSAGE = 800;
export const MAX_PASSAGES = 32;
/** The model's time grows with the tokens that it reads. A passage's start says most about it, and a page's start more. */
const LEAD = { characters: 800, tokens: 160 };
const FURTHER = { characters: 320, tokens: 56 };
const MAX_TITLE_CHARACTERS = 200;
const MAX_HEADING_CHARACTERS = 80;
/** What follows one of these in a title is mostly the name of the site. */
const TITLE_SEPARATOR = / [-–—|·»] /;

type PageText = Pick<Document, 'title' | 'description' | 'text' | 'blocks'>;

interface PassageStart {
  section: TextSection;
  from: number;
  /** The passages that stand for the most text are chosen. */
  weight: number;
}

/** Chooses the texts that stand for a page: its title with its start, and then the starts of its longest sections. */
export function embeddedPassages(page: PageText): EmbeddedText[] {
  const { title, description, text, blocks = [] } = page;
  const lead = proseBetween(page, 0, text.length, LEAD.characters);
  const opening = [title.slice(0, MAX_TITLE_CHARACTERS), description.slice(0, FURTHER.characters), lead];
  const subject = title.split(TITLE_SEPARATOR, 1)[0].slice(0, MAX_HEADING_CHARACTERS);
  const further = splitSections(text.length, blocks)
    .flatMap((section) => startsIn(text, section))
    .filter(({ from }) => from >= LEAD.characters / 2)
    .sort((a, b) => b.weight - a.weight || a.from - b.from)
    .slice(0, Math.min(MAX_PASSAGES - 1, Math.floor(text.length / CHARACTERS_PER_PASSAGE)))
    .map(({ section, from }) => {
      const heading = text.slice(section.start, Math.min(section.headingEnd, section.start + MAX_HEADING_CHARACTERS));
      const prose = proseBetween(page, from, section.end, FURTHER.characters);
      return { text: joined([subject, heading, prose]), tokens: FURTHER.tokens };
    });
  return [{ text: joined(opening), tokens: LEAD.tokens }, ...further];
}

/** A long section is also entered further on, each time at the start of a paragraph or a sentence. */
function startsIn(text: string, section: TextSection): PassageStart[] {
  const length = section.end - section.headingEnd;
  const starts = length > 0 ? [{ section, from: section.headingEnd, weight: length }] : [];
  const step = Math.max(CHARACTERS_PER_PASSAGE, Math.ceil(length / MAX_PASSAGES));
  for (let at = section.headingEnd + step; at + FURTHER.characters / 2 < section.end; at += step) {
    const before = text.slice(at - step / 2, at);
    const [paragraph, sentence] = [before.lastIndexOf('\n\n'), before.lastIndexOf('. ')];
    const boundary = paragraph >= 0 ? paragraph : sentence >= 0 ? sentence : before.length - 2;
    // The deeper a passage lies in its section, the less it adds to the section's own start.
    starts.push({ section, from: at - before.length + boundary + 2, weight: step / (1 + Math.sqrt(starts.length)) });
  }
  return starts;
}

/** Returns the start of the text between two offsets. Code is left out, unless there is nothing else. */
function proseBetween({ text, blocks = [] }: PageText, from: number, to: number, characters: number): string {
  let prose = '';
  for (let i = firstEndingAfter(blocks, from); i < blocks.length && blocks[i].start < to; i++) {
    const start = Math.max(from, blocks[i].start);
    if (blocks[i].kind !== 'code') prose += `${text.slice(start, Math.min(blocks[i].end, start + characters))} `;
    if (prose.length >= characters) break;
  }
  return (prose || text.slice(from, Math.min(to, from + characters))).slice(0, characters);
}

function firstEndingAfter(blocks: readonly DocumentBlock[], offset: number): number {
  let [low, high] = [0, blocks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (blocks[middle].end > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

function joined(parts: string[]): string {
  return parts
    .map((part) => part.replaceAll(/\s+/g, ' ').trim())
    .filter(Boolean)
    .join(': ')
    .toWellFormed();
}
