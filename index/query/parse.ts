import { homeTerm, pathText } from '../analysis/filter-terms.js';
import { ANY_STEMMER, type Query, type SearchField, type Word } from '../model/mod.js';
import { type LinkOperator, type QueryFilter, readFilter, readUrl } from './filters.js';
import type { Lexeme, Operand, TextSpan } from './lexer.js';
import { checkLimit, QUERY_LIMITS } from './limits.js';
import { type ParseOptions, type PasteFindings, readText } from './reading.js';
import { type TypedWord, typedWords } from './typed-words.js';

export type Expression =
  | { kind: 'word'; word: TypedWord; field?: SearchField }
  | { kind: 'phrase'; words: TypedWord[]; field?: SearchField }
  | { kind: 'prefix'; prefix: string; field?: SearchField }
  | { kind: 'and' | 'or'; children: Expression[] }
  | { kind: 'not' | 'required'; child: Expression }
  | QueryFilter;

export interface ParsedQuery extends PasteFindings {
  text: string;
  expression: Expression;
  order: Query['order'];
  /** These are the distinct folded prefixes. `compileQuery` needs each one's most frequent words as `expansions`. */
  prefixes: string[];
  /** `compileQuery` needs the pages that each of these stands for as `linked`. */
  links: LinkOperator[];
  /** This is true if every match lies within some `site:`. */
  sites: boolean;
  /** If the query is one pasted address, this is its absolute URL without the fragment. */
  url?: string;
  /** If the query could be a site's name, this is the filter word that the root page of such a site has. */
  hostName?: Word;
  /** These are the spans of what the query excludes, each from its minus sign on. */
  exclusions: TextSpan[];
}

/** A shorter prefix stands for too much to mean anything, and is read as a word. */
const MIN_PREFIX_LENGTH = 2;
const MAX_NAME_WORDS = 5;

/** Joins expressions and flattens nested groups of the same kind. An empty group gives undefined. */
function group(kind: 'and' | 'or', members: (Expression | undefined)[]): Expression | undefined {
  const children = members.flatMap((member) => (member?.kind === kind ? member.children : (member ?? [])));
  return children.length > 1 ? { kind, children } : children[0];
}

/** The grammar is: sequence = choice*; choice = unit ('OR' unit)*; unit = operand | '(' sequence ')'. */
class QueryParser {
  order: Query['order'] = 'score';
  readonly exclusions: TextSpan[] = [];
  private next = 0;
  private wordCount = 0;

  constructor(
    private readonly text: string,
    private readonly lexemes: Lexeme[],
    /** This maps the offset of each incidental word to its weight. */
    private readonly incidental: ReadonlyMap<number, number> = new Map(),
  ) {}

  sequence(depth: number): Expression | undefined {
    checkLimit('QUERY_TOO_DEEP', 'levels of brackets', depth, QUERY_LIMITS.nesting);
    const choices: (Expression | undefined)[] = [];
    while (this.hasUnit(this.next)) {
      const units = [this.unit(depth)];
      while (this.lexemes[this.next]?.kind === 'or' && this.hasUnit(this.next + 1)) {
        this.next++;
        units.push(this.unit(depth));
      }
      choices.push(group('or', units));
    }
    return group('and', choices);
  }

  private hasUnit(index: number): boolean {
    return index < this.lexemes.length && this.lexemes[index].kind !== 'close';
  }

  private unit(depth: number): Expression | undefined {
    const lexeme = this.lexemes[this.next++];
    if (lexeme.kind === 'close') return undefined;
    // An OR that lacks an operand on either side is an ordinary word.
    if (lexeme.kind === 'or') return this.words(lexeme, false);
    const earlier = this.exclusions.length;
    const child = lexeme.kind === 'open' ? this.sequence(depth + 1) : this.operand(lexeme);
    if (lexeme.kind === 'open') this.next++;
    if (child === undefined) return undefined;
    // An exclusion takes the place of any within it.
    const { end } = this.lexemes[this.next - 1];
    if (lexeme.negated) this.exclusions.splice(earlier, Infinity, { start: lexeme.start - 1, end });
    return lexeme.negated ? { kind: 'not', child } : lexeme.required ? { kind: 'required', child } : child;
  }

  private operand(operand: Operand): Expression | undefined {
    const { operator, quoted, negated, value } = operand;
    const written = this.text.slice(value.start, value.end);
    if (operand.literal)
      return group(
        'and',
        this.read(value, true).map((word) => ({ kind: 'word', word })),
      );
    if (operator === undefined || operator === 'intitle') {
      const field = operator && 'title';
      return quoted
        ? this.phrase(this.read(value), field)
        : this.words(value, negated, field, !negated && !operand.required && !field);
    }
    if (operator === 'inurl') {
      const path = pathText(written);
      const words = typedWords(path, { start: 0, end: path.length });
      this.count(words.length);
      return (!quoted && words.length === 1 && prefixOf(path, words[0], 'url')) || this.phrase(words, 'url');
    }
    if (operator === 'sort') {
      if (negated || !/^(date|score)$/i.test(written)) return this.words(operand, negated);
      this.order = written.toLowerCase() === 'date' ? 'date' : 'score';
      return undefined;
    }
    const filter = readFilter(operator, written);
    if (filter) this.count(1);
    return filter ?? this.words(operand, negated);
  }

  /** Parses unquoted text. `-read-only` must exclude those words in a row, not every page that has both. */
  private words(span: TextSpan, negated: boolean, field?: 'title', isBare = false): Expression | undefined {
    const words = this.read(span, isBare);
    const last = words.at(-1);
    const prefix = last && prefixOf(this.text.slice(0, span.end), last, field);
    if (negated && !prefix) return this.phrase(words, field);
    const members = words.map((word): Expression => (word === last && prefix) || { kind: 'word', word, field });
    return group('and', members);
  }

  private phrase(words: TypedWord[], field?: SearchField): Expression | undefined {
    return words.length === 0 ? undefined : { kind: 'phrase', words, field };
  }

  /** Only a bare word can be incidental. One of no weight is left out, and does not count towards the limit. */
  private read(span: TextSpan, isBare = false): TypedWord[] {
    const words = typedWords(this.text, span).flatMap((word) => {
      const weight = isBare ? this.incidental.get(word.start) : undefined;
      return weight === undefined ? word : weight === 0 ? [] : { ...word, weight };
    });
    this.count(words.length);
    return words;
  }

  private count(words: number): void {
    this.wordCount += words;
    checkLimit('QUERY_TOO_MANY_WORDS', 'words', this.wordCount, QUERY_LIMITS.words);
  }
}

/** Recognises `word*` at the end of `text` as a prefix. `*word*` is emphasis, and is not one. */
function prefixOf(text: string, word: TypedWord, field?: SearchField): Expression | undefined {
  const [prefix] = word.forms;
  const isStarred = text.slice(word.end) === '*' && text[word.start - 1] !== '*';
  return isStarred && !word.unspaced && !word.isFlag && prefix.length >= MIN_PREFIX_LENGTH
    ? { kind: 'prefix', prefix, field }
    : undefined;
}

/** Returns the leaves of an expression, from left to right. */
export function leavesOf(expression: Expression, excluded: 'with excluded' | 'without excluded'): Expression[] {
  if (expression.kind === 'not') return excluded === 'with excluded' ? leavesOf(expression.child, excluded) : [];
  if (expression.kind === 'required') return leavesOf(expression.child, excluded);
  return 'children' in expression ? expression.children.flatMap((child) => leavesOf(child, excluded)) : [expression];
}

export function wordsOfLeaf(leaf: Expression): TypedWord[] {
  return leaf.kind === 'word' ? [leaf.word] : leaf.kind === 'phrase' ? leaf.words : [];
}

/** Returns the words that a query seeks, in the order of its expression. */
export function typedWordsOf({ expression }: ParsedQuery): TypedWord[] {
  return leavesOf(expression, 'without excluded').flatMap(wordsOfLeaf);
}

/** Returns the distinct folded words of a query, with the parts of its identifiers. */
export function formsOf({ expression }: ParsedQuery): string[] {
  const words = leavesOf(expression, 'with excluded').flatMap(wordsOfLeaf);
  return [...new Set(words.flatMap(({ forms, parts }) => [...forms, ...parts.map(({ word }) => word)]))];
}

function isWithinSites(expression: Expression): boolean {
  if (expression.kind === 'required') return isWithinSites(expression.child);
  if (expression.kind === 'and') return expression.children.some(isWithinSites);
  if (expression.kind === 'or') return expression.children.length > 0 && expression.children.every(isWithinSites);
  return expression.kind === 'terms' && expression.isSite;
}

function pastedUrl(text: string): URL | undefined {
  return /^(https?:\/\/\S+|([\w-]+\.)+[\w-]+(:\d+)?\/\S*)$/i.test(text) ? readUrl(text) : undefined;
}

function hostNameOf(text: string, leaves: Expression[]): Word | undefined {
  const isBare = leaves.every((leaf) => leaf.kind === 'word' && leaf.field === undefined);
  if (!isBare || leaves.length === 0 || leaves.length > MAX_NAME_WORDS || /[:/()+#]|\sOR\s/.test(text))
    return undefined;
  const term = homeTerm(text.replace(/^www\./i, ''));
  return { text: term, terms: [{ text: term, stemmers: ANY_STEMMER }], weight: 0 };
}

/** Makes text of an exclusion. A minus word keeps its dash, since it may be a flag. */
function asText(lexeme: Lexeme): Lexeme {
  if (lexeme.kind === 'open') return { ...lexeme, negated: false };
  if (lexeme.kind !== 'operand' || !lexeme.negated) return lexeme;
  if (lexeme.operator) return { ...lexeme, negated: false, operator: undefined, quoted: false, value: lexeme };
  return {
    ...lexeme,
    negated: false,
    value: lexeme.quoted ? lexeme.value : { start: lexeme.start - 1, end: lexeme.end },
  };
}

/** Any text is a query: what is not syntax is searched for. Throws `QueryLimitError` past `QUERY_LIMITS`. */
export function parseQuery(text: string, options: ParseOptions = {}): ParsedQuery {
  checkLimit('QUERY_TOO_LONG', 'characters', text.length, QUERY_LIMITS.characters);
  const url = pastedUrl(text.trim())?.href;
  const { lexemes, incidental, ...reading } = readText(
    text,
    url === undefined ? options : { ...options, pasted: false },
  );
  let parser = new QueryParser(text, lexemes, incidental);
  let expression = parser.sequence(0);
  const { order } = parser;
  if (expression && leavesOf(expression, 'without excluded').length === 0) {
    // A query that has only exclusions, such as `-Wall -Werror`, is searched for as text.
    parser = new QueryParser(text, lexemes.map(asText));
    expression = parser.sequence(0);
  }
  expression ??= { kind: 'or', children: [] };

  const leaves = leavesOf(expression, 'with excluded');
  const prefixes = leaves.flatMap((leaf) => (leaf.kind === 'prefix' ? [leaf.prefix] : []));
  const links = leaves.flatMap((leaf) => (leaf.kind === 'linked' ? [leaf.link] : []));
  checkLimit('QUERY_TOO_MANY_PREFIXES', 'prefixes (word*)', prefixes.length, QUERY_LIMITS.prefixes);
  checkLimit('QUERY_TOO_MANY_LINKS', 'link: and related: filters', links.length, QUERY_LIMITS.links);
  return {
    text,
    expression,
    order,
    prefixes: [...new Set(prefixes)],
    links,
    sites: isWithinSites(expression),
    url,
    hostName: hostNameOf(text.trim(), leaves),
    exclusions: parser.exclusions,
    ...reading,
  };
}
