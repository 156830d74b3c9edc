import { adjustmentReason, explainScore, lackedWords, type PageId, SCORE_UNIT, snippet } from '../../../index/mod.js';
import { type OpenRecord, type PassageSection, RecordKind } from '../../../protocol/mod.js';
import { NodeError } from '../../runtime/errors.js';
import type { Passage } from '../shard-server/passage.js';
import type { ResultPassage, ResultSection, SearchRequest, SearchResult, ResultTopic } from './answer.js';
import { type CrossEncoderStep, JUDGED_RESULTS } from './cross-encoder.js';
import { askHomes, MAX_SHOWN_PAGES } from './homes.js';
import {
  idsFrom,
  type LocalPreferences,
  NAMED,
  type RankedPage,
  type ResultList,
  type ResultLister,
} from './result-list.js';
import type { Retrieval } from './retrieval.js';
import { groupByTopic, GROUPED_RESULTS } from './topics.js';

export interface ResultRange {
  start: number;
  end: number;
}

type Lister = Pick<ResultLister, 'list' | 'around' | 'pace'>;

export interface ViewPage {
  list: ResultList;
  results: SearchResult[];
  total: number;
  topics?: ResultTopic[];
}

/** Builds one page of results, as users see it, in the view that the request asks for. */
export async function showView(
  lister: Lister,
  request: SearchRequest,
  range: ResultRange,
  preferences: LocalPreferences,
  crossEncoder?: CrossEncoderStep,
): Promise<ViewPage> {
  const { view = 'pages' } = request;
  if (view === 'topics') return showTopics(lister, request, range, preferences);
  if (request.topic !== undefined) throw new NodeError('bad-request', 'a topic needs the topics view; ask for it');
  if (view === 'images') return showPictures(await lister.list(MAX_SHOWN_PAGES), request, range, preferences);
  const { start, end } = crossEncoder ? { start: 0, end: Math.max(range.end, JUDGED_RESULTS) } : range;
  const list = await (view === 'pages' ? lister.list(end) : lister.around(view));
  let shown = await fromHomes(list.results.slice(start, end), preferences, (from, ids) => from.show(ids));
  if (crossEncoder) shown = (await crossEncoder.reorder(shown)).slice(range.start, range.end);
  const results = await lister.pace.inSteps(shown, request.explain ? 1 : MAX_SHOWN_PAGES, (some) =>
    some.map(([result, { record, snippet: passage, date, further }]) => ({
      ...present(result, record, passage),
      ...(further.length > 0 && { further: further.map((other) => quoted(record.header.url, other)) }),
      ...(date !== undefined && { date: new Date(date).toISOString() }),
      ...(view === 'pages' && request.match !== 'all' && lacking(result)),
      ...(request.explain && view === 'pages' && { explain: explanation(result) }),
    })),
  );
  return { list, results, total: list.results.length + list.beyond };
}

/** Groups the best results, and shows those of the chosen topic, or else all, as the pages view does. */
async function showTopics(
  lister: Lister,
  request: SearchRequest,
  range: ResultRange,
  preferences: LocalPreferences,
): Promise<ViewPage> {
  const list = await lister.list(GROUPED_RESULTS);
  // A snippet for no words is the start of the page, which costs its home no search for a passage.
  const shown = await fromHomes(list.results.slice(0, GROUPED_RESULTS), preferences, ({ corpus }, ids) =>
    askHomes(corpus.homes('topics'), ids, (home, mine) => home.show(mine, [])),
  );
  const pages = shown.map(([result, { record, snippet: start }]) => ({
    result,
    title: record.header.title,
    text: start.text,
  }));
  const { topics, results } = await lister.pace.step(() => groupByTopic(pages, request));
  const grouped = { ...list, results, complete: true, beyond: 0 };
  const narrowed: Lister = {
    pace: lister.pace,
    list: () => Promise.resolve(grouped),
    around: (role) => lister.around(role),
  };
  const page = await showView(narrowed, { ...request, view: 'pages', topic: undefined }, range, preferences);
  const topicOf = (url: string): number | undefined =>
    request.topic ?? topics.find(({ urls }) => urls.includes(url))?.id;
  return { ...page, topics, results: page.results.map((result) => ({ ...result, topic: topicOf(result.url) })) };
}

/** Lists the pictures of the best pages, once each. Those that match more of the words come first. */
async function showPictures(
  list: ResultList,
  { match }: SearchRequest,
  { start, end }: ResultRange,
  preferences: LocalPreferences,
): Promise<ViewPage> {
  const pages = await fromHomes(list.results.slice(0, MAX_SHOWN_PAGES), preferences, (from, ids) => from.pictures(ids));
  const all = pages
    .flatMap(([result, { record, pictures }]) => pictures.map((picture) => ({ result, record, picture })))
    .filter(({ picture }) => !preferences.hides(picture.url) && (match !== 'all' || picture.share > 0.5))
    .sort((a, b) => b.picture.share - a.picture.share);
  const seen = new Set<string>();
  const distinct = all.filter(({ picture }) => !seen.has(picture.url) && seen.add(picture.url));
  const results = distinct.slice(start, end).map(({ result, record, picture }) => {
    const caption = [...new Set([picture.alt, picture.caption])].filter(Boolean).join(' – ');
    const words = result.from.query('all').words.filter(({ weight }) => weight > 0);
    return { ...present(result, record, snippet(caption, '', words)), image: picture.url };
  });
  const complete = list.complete && list.results.length <= MAX_SHOWN_PAGES;
  return { list: { ...list, complete }, results, total: distinct.length };
}

/** Pairs each result with what its home says of it, in order. A page that has just gone is left out. */
async function fromHomes<Item extends { record: OpenRecord }>(
  results: RankedPage[],
  { banned }: LocalPreferences,
  ask: (from: Retrieval, ids: PageId[]) => Promise<Item[]>,
): Promise<[RankedPage, Item][]> {
  const sources = [...new Set(results.map(({ from }) => from))];
  const answers = await Promise.all(sources.map((source) => ask(source, idsFrom(source, results))));
  return results.flatMap((result): [RankedPage, Item][] => {
    const item = answers[sources.indexOf(result.from)].find(({ record }) => record.id === result.id);
    return item?.record.header.kind === RecordKind.page && !banned.has(item.record.signer) ? [[result, item]] : [];
  });
}

function present(result: RankedPage, { header }: OpenRecord, passage: Passage): SearchResult {
  return {
    url: header.url,
    title: header.title,
    ...quoted(header.url, passage),
    ...(result.forms && { forms: result.forms }),
    score: shownScore(result.score),
    ...(result.from.corpus.private && { private: true }),
  };
}

function quoted(url: string, { text, highlights, code, section }: Passage): ResultPassage {
  return {
    snippet: text,
    highlights,
    ...(code?.length && { code }),
    ...(section && { section: resultSection(url, section) }),
  };
}

/** A page that the query names by its address or its site is not asked for the words of that name. */
function lacking({ from, evidence, tier }: RankedPage): Pick<SearchResult, 'lacks'> {
  const lacks = tier === NAMED ? [] : lackedWords(from.query('all').sought, evidence);
  return lacks.length > 0 ? { lacks } : {};
}

function resultSection(url: string, { id, heading, anchor, page }: PassageSection): ResultSection {
  const fragment = anchor === '' ? '' : `#${encodeURI(anchor.toWellFormed())}`;
  return { id, title: heading || `Page ${page ?? 1}`, url: url + fragment, ...(page !== undefined && { page }) };
}

function explanation({ from, evidence, adjustments }: RankedPage): SearchResult['explain'] {
  const { words } = from.query('all');
  return {
    words: explainScore(from.weighted('all'), evidence).map(({ word, score, fields }) => ({
      word: words[word].text,
      score: shownScore(score * from.scale),
      fields: Object.fromEntries(
        fields.map(({ field, count, score: part }) => [field, { count, score: shownScore(part * from.scale) }]),
      ),
    })),
    adjustments: adjustments.map(({ name, score }) => ({
      name,
      score: shownScore(score),
      reason: adjustmentReason(name),
    })),
  };
}

function shownScore(score: number): number {
  return Math.round((score / SCORE_UNIT) * 10_000) / 10_000;
}
