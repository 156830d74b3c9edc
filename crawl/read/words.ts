const RUN = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu;
const CAMEL_CASE_JOINT = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}';
const SCRIPT_RUN = new RegExp(`([${UNSPACED}]+)|[^${UNSPACED}]+`, 'gu');
const PLAIN_WORD = /^[A-Za-z\d][a-z\d]*$/;
export const MAX_WORD_LENGTH = 40;

/**
 * Splits a text into words in lower case, for the crawler's own decisions. A name in camel case gives its parts and
 * then itself. A script that is written without spaces gives each pair of neighbouring characters.
 */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const run of text.match(RUN) ?? []) {
    if (PLAIN_WORD.test(run)) words.push(run.toLowerCase());
    else {
      for (const [part, unspaced] of run.normalize('NFC').matchAll(SCRIPT_RUN)) {
        for (const word of unspaced ? pairsOf(part) : partsOf(part)) words.push(word);
      }
    }
  }
  return words.filter((word) => word.length <= MAX_WORD_LENGTH);
}

/** Returns the words of a URL's path and query, or of any other text with percent escapes. */
export function wordsOfAddress(address: string): string[] {
  return wordsOf(
    address.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString()),
  );
}

/** Takes the accents off Latin and Greek letters, which addresses and hurried typists leave out. */
export function withoutAccents(word: string): string {
  if (PLAIN_WORD.test(word)) return word;
  return word
    .normalize('NFD')
    .replace(/(?<=[\p{sc=Latin}\p{sc=Greek}])\p{M}+/gu, '')
    .normalize('NFC');
}

function partsOf(name: string): string[] {
  const parts = name.split(CAMEL_CASE_JOINT);
  return (parts.length > 1 ? [...parts, name] : parts).map((part) => part.toLowerCase());
}

function pairsOf(run: string): string[] {
  const characters = Array.from(run);
  return characters.length === 1 ? characters : characters.slice(1).map((second, i) => characters[i] + second);
}
