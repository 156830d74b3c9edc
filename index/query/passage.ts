import { multiplier } from '../model/mod.js';
import { FRAMING_WEIGHT, isAlwaysFraming } from './framing.js';
import type { ParsedQuery } from './parse.js';
import type { TypedWord } from './typed-words.js';

/** A query of more bare words than this is pasted text, and this many of them are searched for. */
export const PASSAGE_WORDS = 32;
/** A word that a long query repeats weighs up to this many times as much. */
export const MAX_REPEATS = 4;

/** Returns the bare words of a pasted passage, and none for a shorter query. Those beside an `OR` are not among them. */
export function passageWords({ expression }: ParsedQuery): TypedWord[] {
  const members = expression.kind === 'and' ? expression.children : [];
  const bare = members.flatMap((member) => (member.kind === 'word' && !member.field ? [member.word] : []));
  // Incidental words have a limit of their own.
  const weighty = bare.filter(({ weight }) => weight === undefined);
  return weighty.length > PASSAGE_WORDS ? weighty : [];
}

/**
 * Returns the words of a passage that the search does without: all but the weightiest, and the repeats of those. The
 * earlier word wins among equals. The first word that no page has stays too, so that no page seems to have all the words.
 */
export function lightWords(passage: TypedWord[], pages: number, pagesWith: (form: string) => number): Set<TypedWord> {
  const distinct = new Map<string, { word: TypedWord; repeats: number }>();
  for (const word of passage) {
    const key = word.forms.join(' ');
    const seen = distinct.get(key) ?? { word, repeats: 0 };
    seen.repeats++;
    distinct.set(key, seen);
  }
  const weighed = [...distinct.values()].map(({ word, repeats }) => {
    const weight = isAlwaysFraming(word.forms[0]) ? FRAMING_WEIGHT : Math.min(MAX_REPEATS, repeats);
    const frequencies = word.forms.map(pagesWith).filter((frequency) => frequency > 0);
    return { word, weight: frequencies.reduce((sum, frequency) => sum + multiplier(weight, frequency, pages), 0) };
  });
  const known = weighed.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight);
  const unknown = weighed.filter(({ weight }) => weight === 0);
  const light = new Set(passage);
  for (const { word } of [...known.slice(0, PASSAGE_WORDS), ...unknown.slice(0, 1)]) light.delete(word);
  return light;
}
