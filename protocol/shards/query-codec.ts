import {
  pack,
  unpack,
  type Clause,
  type Packer,
  type PageId,
  type Term,
  type Unpacker,
  type WeightedQuery,
} from '../../index/mod.js';
import type * as wire from '../wire/shard.js';

/** These only guard the decoder's stack and memory. A query's real limits are lower. */
const MAX_DECODED_DEPTH = 256;
const MAX_CLAUSE_BYTES = 512 * 1024;

/** A clause starts with one byte: its kind's index here, plus 8 times its field's. */
const KINDS = ['word', 'phrase', 'and', 'or', 'not', 'dated', 'among'] as const;
const CLAUSE_FIELDS = [undefined, 'title', 'url'] as const;

export function termToWire({ text, stemmers }: Term): wire.WireTerm {
  return { text, otherStemmers: ~stemmers >>> 0 };
}

export function termFromWire(term: wire.WireTerm | undefined): Term {
  if (term === undefined) throw new RangeError('a term is missing');
  return { text: term.text, stemmers: ~term.otherStemmers >>> 0 };
}

export function packIds(ids: PageId[]): Uint8Array<ArrayBuffer> {
  return pack((packer) => ids.forEach((id) => packer.id(id)));
}

export function unpackIds(bytes: Uint8Array): PageId[] {
  return unpack(bytes, (input) => input.untilEnd(() => input.id()));
}

export function unpackAverages(bytes: Uint8Array): number[] {
  return unpack(bytes, (input) => input.averages());
}

export function queryToWire(query: WeightedQuery): wire.WireQuery {
  return {
    words: query.words.map(({ terms, multiplier }) => ({ terms: terms.map(termToWire), multiplier })),
    clause: pack((packer) => packClause(packer, query.clause)),
    byDate: query.order === 'date',
    averages: Uint8Array.from(query.averages),
  };
}

export function queryFromWire(query: wire.WireQuery | undefined): WeightedQuery {
  if (query === undefined) throw new RangeError('the query is missing');
  if (query.clause.length > MAX_CLAUSE_BYTES) throw new RangeError('the clause is too long');
  return {
    words: query.words.map(({ terms, multiplier }) => ({ terms: terms.map(termFromWire), multiplier })),
    clause: unpack(query.clause, (input) => unpackClause(input, query.words.length, 0)),
    order: query.byDate ? 'date' : 'score',
    averages: unpackAverages(query.averages),
  };
}

function packClause(packer: Packer, clause: Clause): void {
  const field = 'field' in clause ? clause.field : undefined;
  packer.byte(KINDS.indexOf(clause.kind) + 8 * CLAUSE_FIELDS.indexOf(field));
  switch (clause.kind) {
    case 'word':
      return packer.varint(clause.word);
    case 'phrase':
      return packer.varints([clause.words.length, ...clause.words, ...clause.offsets]);
    case 'and':
    case 'or':
      packer.varint(clause.clauses.length);
      return clause.clauses.forEach((child) => packClause(packer, child));
    case 'not':
      return packClause(packer, clause.clause);
    case 'dated':
      return packer.varints([clause.from, clause.to]);
    case 'among':
      packer.varint(clause.ids.length);
      return clause.ids.forEach((id) => packer.id(id));
  }
}

function unpackClause(input: Unpacker, words: number, depth: number): Clause {
  if (depth > MAX_DECODED_DEPTH) throw new RangeError('the clause is nested too deeply');
  const tag = input.byte();
  const kind = KINDS.at(tag & 7);
  if (kind === undefined || tag >> 3 >= CLAUSE_FIELDS.length) throw new RangeError('unknown kind of clause');
  const field = CLAUSE_FIELDS[tag >> 3];
  const word = (): number => input.varint(words - 1);
  const child = (): Clause => unpackClause(input, words, depth + 1);
  switch (kind) {
    case 'word':
      return { kind, word: word(), ...(field && { field }) };
    case 'phrase': {
      const phrase = input.repeat(input.varint(), word);
      return { kind, words: phrase, offsets: phrase.map(() => input.varint(0xffff)), ...(field && { field }) };
    }
    case 'and':
    case 'or':
      return { kind, clauses: input.repeat(input.varint(), child) };
    case 'not':
      return { kind, clause: child() };
    case 'dated':
      return { kind, from: input.varint(), to: input.varint() };
    case 'among':
      return { kind, ids: input.repeat(input.varint(), () => input.id()) };
  }
}
