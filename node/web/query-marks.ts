import { compileQuery, parseQuery, QUERY_LIMITS, QueryLimitError, type Word, wordRanges } from '../../index/mod.js';
import { html, type HtmlPart } from './markup.js';

/** The link to a stored copy leads to the mark with this id. */
export const FIRST_MARK_ID = 'match';

/** Marks a query's words in the pieces of a page, which it must be given in their order. */
export class QueryMarks {
  private readonly words: Word[];
  /** The next mark gets the id while this is true. */
  private isNextFirst = false;
  private marks = 0;

  constructor(
    query: string,
    private readonly page: { text: string; language?: string },
  ) {
    this.words = wordsToMark(query, page.text);
  }

  get count(): number {
    return this.marks;
  }

  occursIn(text: string): boolean {
    return this.rangesIn(text).length > 0;
  }

  /** Makes the next mark the one to which links lead. Call it once. */
  startHere(): void {
    this.isNextFirst = true;
  }

  /** `shown` turns the text between the marks into markup. */
  mark(text: string, shown: (text: string) => HtmlPart = (plain) => plain): HtmlPart {
    const parts: HtmlPart[] = [];
    let done = 0;
    for (const [start, end] of this.rangesIn(text)) {
      const word = text.slice(start, end);
      const mark = this.isNextFirst ? html`<mark id="${FIRST_MARK_ID}">${word}</mark>` : html`<mark>${word}</mark>`;
      parts.push(shown(text.slice(done, start)), mark);
      this.isNextFirst = false;
      this.marks++;
      done = end;
    }
    return [...parts, shown(text.slice(done))];
  }

  private rangesIn(text: string): [number, number][] {
    return this.words.length === 0 ? [] : wordRanges(text, this.page.language ?? '', this.words);
  }
}

/** These are the words that score, without those that only frame a question. A prefix stands for the text's own words. */
function wordsToMark(query: string, text: string): Word[] {
  try {
    const parsed = parseQuery(query);
    const vocabulary =
      parsed.prefixes.length === 0 ? [] : [...new Set(text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu))];
    const expand = (prefix: string): [string, string[]] => [
      prefix,
      vocabulary.filter((word) => word.startsWith(prefix)).slice(0, QUERY_LIMITS.expansions),
    ];
    const { words } = compileQuery(parsed, { match: 'all', expansions: new Map(parsed.prefixes.map(expand)) });
    const scoring = words.filter(({ weight }) => weight > 0);
    return scoring.every(({ framing }) => framing) ? scoring : scoring.filter(({ framing }) => !framing);
  } catch (error) {
    // The copy is still worth showing when its query is one that a search would refuse.
    if (error instanceof QueryLimitError) return [];
    throw error;
  }
}
