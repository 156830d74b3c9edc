import { fold } from './fold.js';

const ENGLISH = `
a about above after again against all also am an and any are as at be because been before being below between both but
by can could did do does doing down during each few for from further had has have having he her here hers him his how i
if in into is it its itself may me might more most must my no nor not of off on once only or other our ours out over own
please same shall she should so some such than that the their theirs them then there these they this those through to
too under until up upon us very was we were what when where whether which while who whom whose why will with would you
your yours`;

/** A query has no known language, so words that mean something in English (die, war, son, con, des) are left out. */
const OTHERS = `
auch auf aus bei das dass dem der ein eine einem einen einer für ist nicht oder sich sie sind und von werden wie wird zu
au aux avec ce cette dans de elle en est et il la le les ne pas pour que qui sont sur un une vous
como el las los más para por una uma não che della di gli il nel sono
een het niet te voor zijn och att är som på af og ikke til bir bu için ile ve się jest że oraz dla
في من على إلى عن أن هذا هذه التي الذي در از که را این
и в во не на что с со по как это из у к о за от для но или`;

const STOP_WORDS = new Set(`${ENGLISH} ${OTHERS}`.trim().split(/\s+/).map(fold));
const ENGLISH_STOP_WORDS = new Set(ENGLISH.trim().split(/\s+/));

export function isEnglishStopWord(word: string): boolean {
  return ENGLISH_STOP_WORDS.has(word);
}

/** `word` must be folded. Stop words are indexed like any other word, and only weigh less in a query. */
export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word);
}
