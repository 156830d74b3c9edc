import { type Clause, type Evidence, type Word, wordsIn } from '../model/mod.js';
import { type Expression, leavesOf, type ParsedQuery } from './parse.js';
import type { TypedWord } from './typed-words.js';

/** A sought word is a word of the query that a result may lack. Alternatives joined by `OR` count as one. */
export interface SoughtWord {
  /** This is the word as it was typed. */
  text: string;
  /** A page has the word if this holds, so another spelling, or all the parts of an identifier, will do. */
  clause: Clause;
  /** This is true for a character of an unspaced script that directly follows the sought word before it. */
  continues?: boolean;
}

type Occurrences = Pick<Evidence, 'counts' | 'titlePositions' | 'bodyPositions'>;

/** Lists the sought words. `optional` has the clause of each expression that a match need not satisfy. */
export function soughtWords(
  { text, expression }: ParsedQuery,
  words: readonly Word[],
  optional: ReadonlyMap<Expression, Clause>,
): SoughtWord[] {
  return (expression.kind === 'and' ? expression.children : [expression]).flatMap((member) => {
    const clause = optional.get(member);
    if (clause === undefined || !leavesOf(member, 'with excluded').every(isText)) return [];
    if (member.kind === 'word' && member.word.forms.length > 1) return characters(text, member.word, clause, words);
    return { text: written(text, member), clause };
  });
}

/** Returns the sought words that a page lacks, as they were typed, and each once. */
export function lackedWords(sought: readonly SoughtWord[], page: Occurrences): string[] {
  const lacked: string[] = [];
  let lacksPrevious = false;
  for (const { text, clause, continues } of sought) {
    const lacks = !holds(clause, page);
    if (lacks) lacked.push(continues && lacksPrevious ? `${lacked.pop()}${text}` : text);
    lacksPrevious = lacks;
  }
  return [...new Map(lacked.map((text) => [text.toLowerCase(), text])).values()];
}

function isText(leaf: Expression): boolean {
  return (leaf.kind === 'word' || leaf.kind === 'phrase' || leaf.kind === 'prefix') && leaf.field === undefined;
}

function written(text: string, expression: Expression): string {
  const nested = (child: Expression): string =>
    'children' in child ? `(${written(text, child)})` : written(text, child);
  if (expression.kind === 'word') return text.slice(expression.word.start, expression.word.end);
  if (expression.kind === 'phrase') return text.slice(expression.words[0].start, expression.words.at(-1)?.end);
  if (expression.kind === 'prefix') return `${expression.prefix}*`;
  if ('child' in expression) return (expression.kind === 'not' ? '-' : '+') + nested(expression.child);
  return 'children' in expression ? expression.children.map(nested).join(expression.kind === 'or' ? ' OR ' : ' ') : '';
}

/** A run of an unspaced script holds many words, so a page has each character that is in a pair of the run that it has. */
function characters(text: string, run: TypedWord, clause: Clause, words: readonly Word[]): SoughtWord[] {
  const numbers = new Map(wordsIn(clause).map((word) => [words[word].text, word]));
  const { cuts = [], forms, end } = run;
  let previous = -1;
  return cuts.flatMap((start, i) => {
    const pairs = forms.slice(Math.max(0, i - 1), i + 1).flatMap((form) => numbers.get(form) ?? []);
    if (pairs.every((word) => words[word].framing)) return [];
    const continues = i > 0 && previous === i - 1;
    previous = i;
    const clauses = pairs.map((word): Clause => ({ kind: 'word', word }));
    return { text: text.slice(start, cuts[i + 1] ?? end), clause: { kind: 'or', clauses }, continues };
  });
}

function holds(clause: Clause, page: Occurrences): boolean {
  if (clause.kind === 'word') return page.counts[clause.word].some((count) => count > 0);
  if (clause.kind === 'and') return clause.clauses.every((part) => holds(part, page));
  if (clause.kind === 'or') return clause.clauses.some((part) => holds(part, page));
  if (clause.kind === 'not') return !holds(clause.clause, page);
  if (clause.kind !== 'phrase') return true;
  return [page.titlePositions, page.bodyPositions].some((field) => {
    const places = clause.words.map((word) => new Set(field[word]));
    return field[clause.words[0]].some((first) => places.every((some, i) => some.has(first + clause.offsets[i])));
  });
}
