import {
  describeTotal,
  phasePurpose,
  isPlaceholder,
  PLACEHOLDER_DOMAIN,
  type SearchAnswer,
  type SearchResult,
  sectionLabel,
  shellWord,
  shownAddress,
  shownParts,
  type SnippetPart,
  snippetParts,
  whyRanked,
} from '../../node/mod.js';
import { bold, clean, count, dim, green, table, yellow } from './output.js';
import { originText, sourceLines } from './source-lines.js';
import { topicLines } from './topic-lines.js';

const INDENT = '    ';
/** A longer query is not repeated to show how else to write one word of it. */
const MAX_REPEATED_QUERY = 100;

export function answerLines(answer: SearchAnswer, offset: number, topic?: number): string[] {
  const { results, suggestion, explain } = answer;
  return [
    ...topicLines(answer, topic),
    ...(answer.topics && topic === undefined ? [] : results).flatMap((result, i) => [
      ...resultLines(result, offset + i + 1, answer.query),
      '',
    ]),
    ...(explain ? [...planLines(explain), describeTotal(answer, explain.matches), ''] : []),
    summary(answer),
    ...(results.some(({ url }) => isPlaceholder(url))
      ? [
          dim(
            `Pages under ${PLACEHOLDER_DOMAIN} have no site. Their stored copies open from the search page of "rookery start".`,
          ),
        ]
      : []),
    ...(answer.rerankedBy === undefined ? [] : [dim(`The best results were reordered here by ${answer.rerankedBy}.`)]),
    ...sourceLines(answer),
    ...verificationLines(answer),
    ...readingLines(answer),
    ...(answer.synonyms ?? []).map(({ word, from, added }) =>
      clean(
        `Also searched for ${added.join(', ')} (for ${word}, from ${from === 'list' ? "this node's list" : 'WordNet'}).`,
      ),
    ),
    ...(suggestion === undefined ? [] : [`Did you mean: ${bold(clean(suggestion))}`]),
  ];
}

/** Lists a fused answer below the swarm's own. A result that was shown there takes one line. */
export function fusedLines(fused: SearchAnswer, shown: SearchAnswer): string[] {
  if (fused.sources?.every(({ results }) => results === 0)) return sourceLines(fused);
  const lines = fused.results.flatMap((result, i) => {
    const whole = resultLines(result, i + 1, fused.query);
    const isShown = shown.results.some(({ url }) => url === result.url);
    return [...(isShown ? [`${whole[0]}${dim(` (${clean(originText(result))})`)}`] : whole), ''];
  });
  return ['', bold('With the sources:'), '', ...lines, ...sourceLines(fused)];
}

function summary({ results, total, totalIsExact, cost, meaning }: SearchAnswer): string {
  if (total === 0) return 'No page matches.';
  const traffic =
    cost.peers > 0
      ? `, ${count(cost.peers, 'peer')}, ${count(cost.rounds, 'round')}, ${count(cost.bytes, 'byte')}`
      : '';
  const found = `${totalIsExact ? '' : 'About '}${count(total, 'page')}${meaning?.used ? ' by words and meaning' : ''} in ${cost.ms.toFixed(1)} ms (${cost.plan}${traffic})`;
  return dim(results.length === 0 ? `${found}, and none this far down the list` : found);
}

/** Quotes a query if a shell would change it. Without its quotes, `-"word"` would be read as a flag again. */
function asTyped(query: string): string {
  return query.split(' ').every((word) => shellWord(word) === word) ? query : shellWord(query);
}

function readingLines({ query, excluded = [], flags = [], unquoted }: SearchAnswer): string[] {
  const way = (instead: string, otherwise: string): string =>
    query.length <= MAX_REPEATED_QUERY ? `: ${bold(asTyped(clean(instead)))}` : `, ${clean(otherwise)}.`;
  return [
    ...excluded.map(
      ({ text, instead }) =>
        `Excluded: ${clean(text)}. To search for it instead${way(instead, 'leave out its minus sign')}`,
    ),
    ...flags.map(
      ({ text, instead }) =>
        `Searched for the flag ${clean(text)}. To exclude the word instead${way(instead, `write -"${text.slice(1)}"`)}`,
    ),
    ...(unquoted ? ['The quotes were taken for pasted text. To require a phrase, write +"the phrase".'] : []),
  ];
}

function verificationLines({ verification }: SearchAnswer): string[] {
  if (verification === undefined) return [];
  const { records, answers, compared, caught, disputed } = verification;
  const verdict = disputed.length > 0 ? 'Checked' : 'Verified';
  const second =
    answers > compared
      ? `; no second replica for ${compared === 0 ? 'any' : answers - compared} of ${count(answers, 'answer')}`
      : ' and second replicas';
  return [
    `${verdict} against ${count(records, 'signed record')}${second}${caught.length > 0 ? `, without ${count(caught.length, 'peer')} that lied` : ''}.`,
  ];
}

export function verificationWarnings({ verification }: SearchAnswer): string[] {
  const { caught = [], disputed = [] } = verification ?? {};
  const peers = [...new Set(disputed.flatMap((dispute) => dispute.peers))];
  return [
    ...caught.map(
      ({ peer, fault, url = 'an answer' }) =>
        `warning: ${peer} ${fault} ${url}; it is left out and avoided for an hour, and "rookery ban ${peer}" keeps it so`,
    ),
    ...(disputed.length === 0
      ? []
      : [
          `warning: ${count(disputed.length, 'page')} could not be confirmed with ${peers.join(', ')}; a write may be on its way, so try again`,
        ]),
  ].map(clean);
}

function resultLines(result: SearchResult, rank: number, query: string): string[] {
  const { title, url, section, forms = [], image, date, explain } = result;
  const marks = [date?.slice(0, 10), result.private && 'private', result.chosen && 'chosen before', originText(result)]
    .filter(Boolean)
    .join(', ');
  return [
    `${`${rank}.`.padEnd(INDENT.length - 1)} ${bold(clean(title || url))}`,
    `${INDENT}${green(clean(shownAddress(section?.url ?? url)))}${marks && dim(` (${clean(marks)})`)}`,
    ...(image === undefined ? [] : [`${INDENT}${dim('image:')} ${clean(image)}`]),
    ...(section === undefined ? [] : [`${INDENT}${dim('§')} ${clean(sectionLabel(section))}`]),
    ...snippetParts(result).flatMap(snippetLines),
    ...forms.map((form) => `${INDENT}${dim('also in')} ${clean(form)}`),
    ...(result.lacks ? [INDENT + dim(`Lacks: ${clean(result.lacks.join(', '))}`)] : []),
    ...(explain
      ? [clean(whyRanked(explain, rank, query)), ...scoreLines(result.score, shownParts(explain))].map(
          (line) => INDENT + dim(line),
        )
      : []),
  ];
}

/** Code keeps its lines, and is indented further. */
function snippetLines(part: SnippetPart): string[] {
  if (!part.isCode) return [INDENT + highlighted(clean(part.snippet), part)];
  const lines = highlighted(part.snippet.replace(/[^\n\t]+/g, clean), part).split('\n');
  return lines.map((line) => INDENT + INDENT + line);
}

function highlighted(text: string, { highlights }: SnippetPart): string {
  const marked = highlights.map(
    ([start, end], i) => text.slice(highlights[i - 1]?.[1] ?? 0, start) + yellow(text.slice(start, end)),
  );
  return marked.join('') + text.slice(highlights.at(-1)?.[1] ?? 0);
}

function scoreLines(total: number, { words, adjustments }: NonNullable<SearchResult['explain']>): string[] {
  return table([
    ['score', total.toFixed(3), ''],
    ...words.map(({ word, score, fields }) => [
      `  ${word}`,
      score.toFixed(3),
      Object.entries(fields)
        .map(([field, share]) => `${field} ×${share.count} ${share.score.toFixed(3)}`)
        .join(', '),
    ]),
    ...adjustments.map(({ name, score, reason = '' }) => [`  (${name})`, score.toFixed(3), reason]),
  ]);
}

export function planLines({ query, steps, phases }: NonNullable<SearchAnswer['explain']>): string[] {
  const rows = phases.map(({ name, rounds, peers, bytes }) => [
    name,
    ...[rounds, peers, bytes].map(String),
    phasePurpose(name),
  ]);
  return [
    `Parsed as: ${clean(query)}`,
    ...steps.map((step) => `  ${clean(step)}`),
    ...(rows.length > 0 ? table([['PHASE', 'ROUNDS', 'PEERS', 'BYTES', 'TO'], ...rows]) : ['No peer was asked.']),
  ];
}
