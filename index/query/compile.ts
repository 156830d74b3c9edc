import { termsOf } from '../analysis/stemmer.js';
import { isStopWord } from '../analysis/stop-words.js';
import type { PageId } from '../model/partition.js';
import type { Clause, Query, SearchField, Term, Word } from '../model/query.js';
import { ANY_STEMMER, PART_WEIGHT, termKey, VARIANT_WEIGHT } from '../model/query.js';
import type { VocabularyEntry } from '../model/mod.js';
import { accentedTerms } from './accents.js';
import { type CompoundSplit, joinedWord, MAX_COMPOUND_QUERY_WORDS } from './compounds.js';
import { type Framing, FRAMING_WEIGHT, framingOf } from './framing.js';
import { type SoughtWord, soughtWords } from './lacking.js';
import { checkClause, QUERY_LIMITS } from './limits.js';
import { type Expression, leavesOf, type ParsedQuery, wordsOfLeaf } from './parse.js';
import { MAX_REPEATS, PASSAGE_WORDS } from './passage.js';
import type { SynonymSet } from './synonyms.js';
import type { TypedWord } from './typed-words.js';
import { otherSpellings, spacedSpelling } from './variants.js';

export interface CompileOptions {
  /** Under `any`, one bare word that does not just frame the query is enough, so it matches whatever `all` does. Both give the same `words`. */
  match: 'all' | 'any';
  /** These are the words that each of `parsed.prefixes` stands for, most frequent first. */
  expansions?: ReadonlyMap<string, readonly string[]>;
  /** Maps a bare word to the two words that it may also be written as. */
  splits?: ReadonlyMap<string, CompoundSplit>;
  /** Maps a bare word to the compounds that it begins or ends, each with its weight. */
  compounds?: ReadonlyMap<string, readonly Word[]>;
  /** The word at this offset of the query is still being typed, and also stands for these longer words. */
  unfinished?: { start: number; words: readonly VocabularyEntry[] };
  synonyms?: readonly SynonymSet[];
  /** These are the pages that each of `parsed.links` stands for, in that order. */
  linked?: readonly PageId[][];
  /** These words of a passage are left out. */
  omitted?: ReadonlySet<TypedWord>;
}

export interface CompiledQuery extends Query {
  /** These are the words that a page may lack under `any`, in the order typed. */
  sought: SoughtWord[];
  /** This is what must hold even of a page that has none of those words: phrases, filters, exclusions and `+word`. */
  strict: Clause;
}

/** A query of more words than this is prose, in which a repeated word marks the topic and weighs more. */
const PROSE_WORDS = 8;
const MIN_COMPLETION_WEIGHT = 0.02;

interface CompiledExpression {
  all: Clause;
  any: Clause;
  /** This is true if the expression must hold even under `any`, as phrases, filters and exclusions must. */
  required: boolean;
  /** These are the words of its phrases and field searches. A page with one of them needs no other word under `any`. */
  requiredWords: Clause[];
  /** This is true if the expression has only framing words. */
  framing?: boolean;
  /** A group gives the conjunction of its required members here. */
  strict?: Clause;
}

/** Joins clauses, flattening nested groups of the same kind, dropping repeats and unwrapping a group of one. */
function combine(kind: 'and' | 'or', members: Clause[]): Clause {
  const flat = members.flatMap((member) => (member.kind === kind ? member.clauses : [member]));
  const clauses = [...new Map(flat.map((clause) => [JSON.stringify(clause), clause])).values()];
  return clauses.length === 1 ? clauses[0] : { kind, clauses };
}

function clausesOf(members: CompiledExpression[], match: CompileOptions['match']): Clause[] {
  return members.map((member) => member[match]);
}

function requirement(clause: Clause, witnesses: Clause[] = []): CompiledExpression {
  return { all: clause, any: clause, required: true, requiredWords: witnesses };
}

function anyOf(choices: CompiledExpression[]): CompiledExpression {
  return {
    all: combine('or', clausesOf(choices, 'all')),
    any: combine('or', clausesOf(choices, 'any')),
    required: choices.every(({ required: binds }) => binds),
    requiredWords: choices.flatMap(({ requiredWords: witnesses }) => witnesses),
    framing: choices.every(({ framing }) => framing),
  };
}

class QueryCompiler {
  readonly words: Word[] = [];
  /** This has the clause under `all` of each expression that a page may lack under `any`. */
  readonly optional = new Map<Expression, Clause>();
  private readonly numbers = new Map<string, number>();
  private readonly typed: TypedWord[];
  /** A query of nothing but framing words, such as `the who`, has none. */
  private readonly frames: Framing;
  private readonly hasOnlyFramingWords: boolean;
  /** The quotes of pasted text are not operators, so `any` relaxes them too. */
  private readonly isPassage: boolean;
  /** Inside an exclusion, words score nothing and get no parts or variants. */
  private excluding = false;
  /** After a plus sign, no word is taken for a framing word. */
  private requiring = false;

  constructor(
    private readonly parsed: ParsedQuery,
    private readonly options: CompileOptions,
  ) {
    const leaves = leavesOf(parsed.expression, 'without excluded');
    this.typed = leaves.flatMap(wordsOfLeaf);
    const frames = framingOf(parsed.text, this.typed);
    this.hasOnlyFramingWords =
      parsed.prefixes.length === 0 && this.typed.every((word) => word.forms.every((_, i) => frames(word, i)));
    this.frames = (word, form) => !this.hasOnlyFramingWords && !this.requiring && frames(word, form);
    this.isPassage =
      leaves.filter((leaf) => leaf.kind === 'word' && !leaf.field && leaf.word.weight === undefined).length >
      PASSAGE_WORDS;
  }

  compile(expression: Expression, joined: string[] = []): CompiledExpression {
    const compiled = this.translate(expression, joined);
    if (!compiled.required && !compiled.framing) this.optional.set(expression, compiled.all);
    return compiled;
  }

  private translate(expression: Expression, joined: string[]): CompiledExpression {
    switch (expression.kind) {
      case 'word':
        return this.typedWord(expression.word, joined, expression.field);
      case 'phrase':
        return this.phrase(expression.words, expression.field);
      case 'prefix':
        return this.prefix(expression.prefix, expression.field);
      case 'and':
        return this.sequence(
          expression.children.filter((child) => child.kind !== 'word' || !this.options.omitted?.has(child.word)),
        );
      case 'or':
        return anyOf(expression.children.map((child) => this.compile(child)));
      case 'not': {
        const outer = this.excluding;
        this.excluding = true;
        const clause = this.compile(expression.child).all;
        this.excluding = outer;
        return requirement({ kind: 'not', clause });
      }
      case 'required': {
        const outer = this.requiring;
        this.requiring = true;
        const { all, required, requiredWords } = this.compile(expression.child);
        this.requiring = outer;
        return requirement(all, required ? requiredWords : [all]);
      }
      case 'terms': {
        const numbers = expression.terms.map((text) => this.number(text, 0, [{ text, stemmers: ANY_STEMMER }]));
        return requirement(combine('and', wordClauses(numbers)));
      }
      case 'dated':
        return requirement({ kind: 'dated', from: expression.from, to: expression.to });
      case 'linked': {
        const ids = this.options.linked?.[this.parsed.links.indexOf(expression.link)] ?? [];
        return requirement({ kind: 'among', ids: [...new Set(ids)].sort((a, b) => a - b) });
      }
    }
  }

  /** Raises the weight of the words that a long query repeats, unless a program wrote it. */
  weighRepeats(): void {
    if (this.typed.length <= PROSE_WORDS || this.parsed.pasted) return;
    const repeats = new Map<string, number>();
    for (const form of this.typed.flatMap(({ forms }) => forms)) repeats.set(form, (repeats.get(form) ?? 0) + 1);
    for (const word of this.words) {
      if (!word.framing && !isStopWord(word.text)) word.weight *= Math.min(MAX_REPEATS, repeats.get(word.text) ?? 1);
    }
  }

  private sequence(children: Expression[]): CompiledExpression {
    const joins = children.map((child, i) => this.join(child, children.at(i + 1)));
    const members = children.map((child, i) => this.compile(child, [joins[i - 1] ?? [], joins[i] ?? []].flat()));
    const requirements = members.filter(({ required: binds }) => binds);
    const optional = members.filter(({ required: binds }) => !binds);
    const weighty = optional.filter(({ framing }) => !framing);
    const witnesses = requirements.flatMap((member) => member.requiredWords);
    // Framing words find pages only where the group has no other word.
    const finding = clausesOf(weighty.length > 0 || witnesses.length > 0 ? weighty : optional, 'any');
    const anyWord = finding.length > 0 ? [combine('or', [...finding, ...witnesses])] : [];
    return {
      all: combine('and', clausesOf(members, 'all')),
      any: combine('and', [...anyWord, ...clausesOf(requirements, 'any')]),
      required: requirements.length > 0,
      requiredWords: witnesses,
      framing: weighty.length === 0,
      strict: combine('and', clausesOf(requirements, 'any')),
    };
  }

  private join(left: Expression, right: Expression | undefined): string | undefined {
    if (this.excluding || this.typed.length > MAX_COMPOUND_QUERY_WORDS) return undefined;
    if (left.kind !== 'word' || right?.kind !== 'word' || left.field || right.field) return undefined;
    return joinedWord(this.parsed.text, left.word, right.word);
  }

  private typedWord(typed: TypedWord, joined: string[], field?: SearchField): CompiledExpression {
    const { forms, parts } = typed;
    const wholes = forms.map((_, i) => wordClause(this.form(typed, i), field));
    const framing = forms.every((_, i) => this.frames(typed, i));
    const pieces = this.excluding ? [] : parts.map(({ word }) => wordClause(this.part(typed, word), field));
    const split = this.excluding ? undefined : this.options.splits?.get(forms[0]);
    const others = joined.map((word) => this.word(word, VARIANT_WEIGHT, field));
    if (split) {
      const words = split.map(({ text, terms }) => this.untyped(text, PART_WEIGHT, terms));
      others.push({ kind: 'phrase', words, offsets: [0, 1], ...(field && { field }) });
    }
    if (!this.excluding && !framing) others.push(...this.variants(typed, field));
    const { unfinished } = this.options;
    if (!this.excluding && !framing && typed.start === unfinished?.start) {
      others.push(...this.expansions(weighCompletions(forms[0], unfinished.words), field, termsOf(forms[0])));
    }
    others.push(...this.synonyms(typed, field));
    const asParts = pieces.length > 0 ? [this.allParts(typed, pieces, field)] : [];
    // The words of a flag find a page, but do not stand for the flag.
    const all = combine('or', [combine('and', wholes), ...(typed.isFlag ? [] : asParts), ...others]);
    if (field) return requirement(all, [all]);
    // One number of a version says nothing, while one part of an identifier may.
    const some = [...wholes.filter((_, i) => framing || !this.frames(typed, i)), ...others];
    some.push(...(isVersion(typed) ? asParts : pieces.filter((_, i) => !isStopWord(parts[i].word))));
    if (asParts.length > 0 && parts.every(({ word }) => isStopWord(word))) some.push(...asParts);
    return { all, any: combine('or', some), required: false, requiredWords: [], framing };
  }

  /** An identifier's parts may stand anywhere, but the numbers of a version only in a row. */
  private allParts(typed: TypedWord, pieces: Clause[], field?: SearchField): Clause {
    if (!isVersion(typed)) return combine('and', pieces);
    return this.inRow(
      typed.parts.map(({ word }) => word),
      PART_WEIGHT,
      field,
    );
  }

  /** Returns a clause for each other way in which a page may write the word. */
  private variants(typed: TypedWord, field?: SearchField): Clause[] {
    const [form] = typed.forms;
    const written = this.parsed.text.slice(typed.start, typed.end).toLowerCase().normalize('NFC');
    const accented = isStopWord(form) ? [] : accentedTerms(written, form);
    const words = [
      ...(accented.length > 0 ? [{ text: written, terms: accented, weight: VARIANT_WEIGHT }] : []),
      ...otherSpellings(written, typed),
      ...(this.options.compounds?.get(form) ?? []),
    ];
    const clauses = words.map(({ text, weight, terms }) => wordClause(this.number(text, weight, terms), field));
    const spaced = spacedSpelling(typed);
    return spaced === undefined ? clauses : [...clauses, this.inRow(spaced, FRAMING_WEIGHT, field)];
  }

  /** A synonym of several words in a row stands for each of them. */
  private synonyms(word: TypedWord, field?: SearchField): Clause[] {
    return (this.options.synonyms ?? [])
      .flatMap(({ typed, synonyms }) => (typed.includes(word) ? synonyms : []))
      .map(({ forms, weight }) =>
        forms.length > 1 ? this.inRow(forms, weight, field) : this.word(forms[0], weight, field),
      );
  }

  private inRow(texts: readonly string[], weight: number, field?: SearchField): Clause {
    const words = texts.map((text) => this.untyped(text, weight));
    return { kind: 'phrase', words, offsets: texts.map((_, i) => i), ...(field && { field }) };
  }

  private phrase(typed: TypedWord[], field?: SearchField): CompiledExpression {
    const words: number[] = [];
    const offsets: number[] = [];
    let position = 0;
    for (const word of typed) {
      word.forms.forEach((_, i) => {
        words.push(this.form(word, i));
        offsets.push(position + i);
      });
      position += word.width;
    }
    const clause: Clause =
      words.length === 1 ? wordClause(words[0], field) : { kind: 'phrase', words, offsets, ...(field && { field }) };
    if (field || this.requiring || !this.isPassage) return requirement(clause, [wordClause(words[0])]);
    return { all: clause, any: combine('or', wordClauses(words)), required: false, requiredWords: [] };
  }

  private prefix(prefix: string, field?: SearchField): CompiledExpression {
    const words = (this.options.expansions?.get(prefix) ?? []).map((text) => ({ text, weight: 1 }));
    const clause = combine('or', this.expansions(words, field));
    return field ? requirement(clause, [clause]) : { all: clause, any: clause, required: false, requiredWords: [] };
  }

  /** Returns a clause for each word that a prefix stands for, without the terms that the query has `already`. */
  private expansions(words: Pick<Word, 'text' | 'weight'>[], field?: SearchField, already: Term[] = []): Clause[] {
    // Forms of one word share a stem, which must score once.
    const covered = new Map(already.map(({ text, stemmers }) => [text, stemmers]));
    const choices: Clause[] = [];
    for (const { text, weight } of words.slice(0, QUERY_LIMITS.expansions)) {
      const terms = termsOf(text)
        .map((term) => ({ text: term.text, stemmers: (term.stemmers & ~(covered.get(term.text) ?? 0)) >>> 0 }))
        .filter(({ stemmers }) => stemmers !== 0);
      for (const term of terms) covered.set(term.text, (covered.get(term.text) ?? 0) | term.stemmers);
      if (terms.length > 0) choices.push(wordClause(this.untyped(text, weight, terms), field));
    }
    return choices;
  }

  private word(text: string, weight: number, field?: SearchField): Clause {
    return wordClause(this.untyped(text, weight), field);
  }

  /** Returns the index of one form of a typed word. */
  private form(typed: TypedWord, index: number): number {
    const text = typed.forms[index];
    const framing = !this.excluding && this.frames(typed, index);
    return this.number(
      text,
      this.excluding ? 0 : framing ? (typed.weight ?? FRAMING_WEIGHT) : 1,
      termsOf(text),
      framing,
    );
  }

  /** Returns the index of a part of a typed word. The parts of an incidental word are incidental too. */
  private part(typed: TypedWord, text: string): number {
    if (typed.weight === undefined || !this.frames(typed)) return this.untyped(text, PART_WEIGHT);
    return this.number(text, typed.weight * PART_WEIGHT, termsOf(text), true);
  }

  /** Returns the index of a word that was not typed as such: a part, a variant or an expansion. */
  private untyped(text: string, weight: number, terms: Term[] = termsOf(text)): number {
    const framing = !this.excluding && isStopWord(text) && !this.hasOnlyFramingWords;
    return this.number(text, this.excluding ? 0 : framing ? FRAMING_WEIGHT : weight, terms, framing);
  }

  /** Returns a word's index. Words with the same terms become one, with the highest weight that any of them has. */
  private number(text: string, weight: number, terms: Term[], framing = false): number {
    const key = terms.map(termKey).join(' ');
    let number = this.numbers.get(key);
    if (number === undefined) this.numbers.set(key, (number = this.words.push({ text, terms, weight: 0 }) - 1));
    if (weight > this.words[number].weight) {
      this.words[number] = { text: this.words[number].text, terms, weight, ...(framing && { framing }) };
    }
    return number;
  }
}

/**
 * Weighs the words that an unfinished one may become by how likely each is. At equal weights, the rarest would score
 * most, and a list of all of them would beat the page about the one that is meant.
 */
function weighCompletions(typed: string, words: readonly VocabularyEntry[]): Pick<Word, 'text' | 'weight'>[] {
  const most = Math.max(...words.map(({ pages }) => pages));
  const top = words.some(({ word }) => word === typed) ? VARIANT_WEIGHT : 1;
  return words.map(({ word, pages }) => ({
    text: word,
    weight: Math.max(MIN_COMPLETION_WEIGHT, top * (pages / most) ** 2),
  }));
}

function isVersion({ forms }: TypedWord): boolean {
  return /^\d+(\.\d+)+$/.test(forms[0]);
}

function wordClause(word: number, field?: SearchField): Clause {
  return field ? { kind: 'word', word, field } : { kind: 'word', word };
}

function wordClauses(words: number[]): Clause[] {
  return words.map((word) => wordClause(word));
}

/** Throws `QueryLimitError` if the analysed query is larger than peers accept, in either match mode. */
export function compileQuery(parsed: ParsedQuery, options: CompileOptions): CompiledQuery {
  const compiler = new QueryCompiler(parsed, options);
  const compiled = compiler.compile(parsed.expression);
  compiler.weighRepeats();
  for (const clause of [compiled.all, compiled.any]) checkClause(clause, compiler.words.length);
  const { words, optional } = compiler;
  const strict = compiled.strict ?? combine('and', compiled.required ? [compiled.any] : []);
  return {
    words,
    clause: compiled[options.match],
    strict,
    order: parsed.order,
    sought: soughtWords(parsed, words, optional),
  };
}
