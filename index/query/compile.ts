import { termsOf } from '../analysis/stemmer.js';
import { isStopWord } from '../analysis/stop-words.js';
import type { PageId } from '../model/partition.js';
import type { Clause, Query, SearchField, Term, Word } from '../model/query.js';
import { ANY_STEMMER, PART_WEIGHT, termKey, VARIANT_WEIGHT } from '../model/query.js';
import { accentedTerms } from './accents.js';
import { type CompoundSplit, joinedWord, MAX_COMPOUND_QUERY_WORDS } from './compounds.js';
import { checkClause, QUERY_LIMITS } from './limits.js';
import { type Expression, leavesOf, type ParsedQuery, wordsOfLeaf } from './parse.js';
import { MAX_REPEATS, PASSAGE_WORDS, STOP_WEIGHT } from './passage.js';
import type { TypedWord } from './typed-words.js';
import { otherSpellings, spacedSpelling } from './variants.js';

export interface CompileOptions {
  /** Under `any`, one bare word is enough, so it matches whatever `all` does. Both give the same `words`. */
  match: 'all' | 'any';
  /** These are the words that each of `parsed.prefixes` stands for, most frequent first. */
  expansions?: ReadonlyMap<string, readonly string[]>;
  /** Maps a bare word to the two words that it may also be written as. */
  splits?: ReadonlyMap<string, CompoundSplit>;
  /** Maps a bare word to the compounds that it begins or ends, each with its weight. */
  compounds?: ReadonlyMap<string, readonly Word[]>;
  /** These are the pages that each of `parsed.links` stands for, in that order. */
  linked?: readonly PageId[][];
  /** These words of a passage are left out. */
  omitted?: ReadonlySet<TypedWord>;
}

/** A query of more words than this is prose, in which a repeated word marks the topic and weighs more. */
const PROSE_WORDS = 8;

interface CompiledExpression {
  all: Clause;
  any: Clause;
  /** This is true if the expression must hold even under `any`, as phrases, filters and exclusions must. */
  required: boolean;
  /** These are the words of its phrases and field searches. A page with one of them needs no other word under `any`. */
  requiredWords: Clause[];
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
  };
}

class QueryCompiler {
  readonly words: Word[] = [];
  private readonly numbers = new Map<string, number>();
  private readonly typed: TypedWord[];
  private readonly hasOnlyStopWords: boolean;
  /** The quotes of pasted text are not operators, so `any` relaxes them too. */
  private readonly isPassage: boolean;
  /** Inside an exclusion, words score nothing and get no parts or variants. */
  private excluding = false;

  constructor(
    private readonly parsed: ParsedQuery,
    private readonly options: CompileOptions,
  ) {
    const leaves = leavesOf(parsed.expression, 'without excluded');
    this.typed = leaves.flatMap(wordsOfLeaf);
    this.hasOnlyStopWords = parsed.prefixes.length === 0 && this.typed.every(({ forms }) => isStopWord(forms[0]));
    this.isPassage = leaves.filter((leaf) => leaf.kind === 'word' && !leaf.field).length > PASSAGE_WORDS;
  }

  compile(expression: Expression, joined: string[] = []): CompiledExpression {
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

  /** Raises the weight of the words that a long query repeats. */
  weighRepeats(): void {
    if (this.typed.length <= PROSE_WORDS) return;
    const repeats = new Map<string, number>();
    for (const form of this.typed.flatMap(({ forms }) => forms)) repeats.set(form, (repeats.get(form) ?? 0) + 1);
    for (const word of this.words) {
      if (!isStopWord(word.text)) word.weight *= Math.min(MAX_REPEATS, repeats.get(word.text) ?? 1);
    }
  }

  private sequence(children: Expression[]): CompiledExpression {
    const joins = children.map((child, i) => this.join(child, children.at(i + 1)));
    const members = children.map((child, i) => this.compile(child, [joins[i - 1] ?? [], joins[i] ?? []].flat()));
    const requirements = members.filter(({ required: binds }) => binds);
    const optional = members.filter(({ required: binds }) => !binds).map(({ any }) => any);
    const witnesses = requirements.flatMap((member) => member.requiredWords);
    const anyWord = optional.length > 0 ? [combine('or', [...optional, ...witnesses])] : [];
    return {
      all: combine('and', clausesOf(members, 'all')),
      any: combine('and', [...anyWord, ...clausesOf(requirements, 'any')]),
      required: requirements.length > 0,
      requiredWords: witnesses,
    };
  }

  private join(left: Expression, right: Expression | undefined): string | undefined {
    if (this.excluding || this.typed.length > MAX_COMPOUND_QUERY_WORDS) return undefined;
    if (left.kind !== 'word' || right?.kind !== 'word' || left.field || right.field) return undefined;
    return joinedWord(this.parsed.text, left.word, right.word);
  }

  private typedWord(typed: TypedWord, joined: string[], field?: SearchField): CompiledExpression {
    const { forms, parts } = typed;
    const wholes = forms.map((form) => this.word(form, 1, field));
    const pieces = this.excluding ? [] : parts.map(({ word }) => this.word(word, PART_WEIGHT, field));
    const split = this.excluding ? undefined : this.options.splits?.get(forms[0]);
    const others = joined.map((word) => this.word(word, VARIANT_WEIGHT, field));
    if (split) {
      const words = split.map(({ text, terms }) => this.number(text, this.weightOf(text, PART_WEIGHT), terms));
      others.push({ kind: 'phrase', words, offsets: [0, 1], ...(field && { field }) });
    }
    if (!this.excluding) others.push(...this.variants(typed, field));
    const asParts = pieces.length > 0 ? [this.allParts(typed, pieces, field)] : [];
    const all = combine('or', [combine('and', wholes), ...asParts, ...others]);
    if (field) return requirement(all, [all]);
    return { all, any: combine('or', [...wholes, ...pieces, ...others]), required: false, requiredWords: [] };
  }

  /** An identifier's parts may stand anywhere, but the numbers of a version only in a row. */
  private allParts({ forms, parts }: TypedWord, pieces: Clause[], field?: SearchField): Clause {
    if (!/^\d+(\.\d+)+$/.test(forms[0])) return combine('and', pieces);
    return this.inRow(
      parts.map(({ word }) => word),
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
    return spaced === undefined ? clauses : [...clauses, this.inRow(spaced, STOP_WEIGHT, field)];
  }

  private inRow(texts: readonly string[], weight: number, field?: SearchField): Clause {
    const words = texts.map((text) => this.number(text, this.weightOf(text, weight), termsOf(text)));
    return { kind: 'phrase', words, offsets: texts.map((_, i) => i), ...(field && { field }) };
  }

  private phrase(typed: TypedWord[], field?: SearchField): CompiledExpression {
    const words: number[] = [];
    const offsets: number[] = [];
    let position = 0;
    for (const { forms, width } of typed) {
      forms.forEach((form, i) => {
        words.push(this.number(form, this.weightOf(form, 1), termsOf(form)));
        offsets.push(position + i);
      });
      position += width;
    }
    const clause: Clause =
      words.length === 1 ? wordClause(words[0], field) : { kind: 'phrase', words, offsets, ...(field && { field }) };
    if (field || !this.isPassage) return requirement(clause, [wordClause(words[0])]);
    return { all: clause, any: combine('or', wordClauses(words)), required: false, requiredWords: [] };
  }

  private prefix(prefix: string, field?: SearchField): CompiledExpression {
    // Forms of one word share a stem, which must score once.
    const covered = new Map<string, number>();
    const choices: Clause[] = [];
    for (const text of (this.options.expansions?.get(prefix) ?? []).slice(0, QUERY_LIMITS.expansions)) {
      const terms = termsOf(text)
        .map((term) => ({ text: term.text, stemmers: (term.stemmers & ~(covered.get(term.text) ?? 0)) >>> 0 }))
        .filter(({ stemmers }) => stemmers !== 0);
      for (const term of terms) covered.set(term.text, (covered.get(term.text) ?? 0) | term.stemmers);
      if (terms.length > 0) choices.push(wordClause(this.number(text, this.weightOf(text, 1), terms), field));
    }
    const clause = combine('or', choices);
    return field ? requirement(clause, [clause]) : { all: clause, any: clause, required: false, requiredWords: [] };
  }

  private word(text: string, weight: number, field?: SearchField): Clause {
    return wordClause(this.number(text, this.weightOf(text, weight), termsOf(text)), field);
  }

  private weightOf(text: string, weight: number): number {
    if (this.excluding) return 0;
    return isStopWord(text) && !this.hasOnlyStopWords ? STOP_WEIGHT : weight;
  }

  /** Returns a word's index. Words with the same terms become one, with the highest weight that any of them has. */
  private number(text: string, weight: number, terms: Term[]): number {
    const key = terms.map(termKey).join(' ');
    let number = this.numbers.get(key);
    if (number === undefined) this.numbers.set(key, (number = this.words.push({ text, terms, weight }) - 1));
    this.words[number].weight = Math.max(this.words[number].weight, weight);
    return number;
  }
}

function wordClause(word: number, field?: SearchField): Clause {
  return field ? { kind: 'word', word, field } : { kind: 'word', word };
}

function wordClauses(words: number[]): Clause[] {
  return words.map((word) => wordClause(word));
}

/** Throws `QueryLimitError` if the analysed query is larger than peers accept, in either match mode. */
export function compileQuery(parsed: ParsedQuery, options: CompileOptions): Query {
  const compiler = new QueryCompiler(parsed, options);
  const compiled = compiler.compile(parsed.expression);
  compiler.weighRepeats();
  for (const clause of [compiled.all, compiled.any]) checkClause(clause, compiler.words.length);
  return { words: compiler.words, clause: compiled[options.match], order: parsed.order };
}
