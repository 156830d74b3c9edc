import { z } from 'zod';
import { MAX_URL_LENGTH, normaliseUrl, type Page, PAGE_TYPES } from '../../crawl/mod.js';
import { GET_WHOLE_COPY, type LineBatch, type LineItem } from './batch.js';
import { importedTime } from './dates.js';
import { nestingFault } from './json-nesting.js';
import { languageNamed } from './language.js';
import { COLOUR_CODE, flag, list, STRUCTURE, structureOf } from './structure.js';

const MAX_QUOTED = 40;
const decoder = new TextDecoder('utf-8', { fatal: true });

const text = z.string({ error: 'must be a string' });
const prose = text.overwrite((value) => value.replace(COLOUR_CODE, ''));
const DATE_FORM =
  'must be an ISO 8601 date, like 2024-03-01 or 2024-03-01T12:00:00Z, or a real date in another form that has one meaning';
const URL_FORM = `must be an http or https URL of at most ${MAX_URL_LENGTH} characters; correct it`;
const date = z
  .union([z.string(), z.number()], { error: DATE_FORM })
  .transform((written, { issues }) => {
    if (String(written).trim() === '') return undefined;
    const time = importedTime(written);
    if (time === undefined) issues.push({ code: 'custom', message: DATE_FORM, input: written });
    return time;
  })
  .nullish();

/** Optional fields accept null, which database exports write for missing values. Unknown fields are ignored. */
const RECORD = z.object({
  url: text,
  text,
  ...STRUCTURE.shape,
  rest: prose.nullish(),
  title: prose.nullish(),
  description: prose.nullish(),
  language: text.nullish(),
  date,
  published: date,
  modified: date,
  headings: list(prose),
  links: list(
    z.union([text, z.object({ url: text, text: text.nullish(), endorsed: flag })], {
      error: 'must be a URL, or an object with a url',
    }),
  ),
  images: list(
    z.object({ url: text, alt: text.nullish(), caption: text.nullish() }, { error: 'must be an object with a url' }),
  ),
  filetype: text
    .trim()
    .toLowerCase()
    .pipe(z.enum(PAGE_TYPES, { error: `must be one of ${PAGE_TYPES.join(', ')}` }))
    .nullish(),
  noarchive: flag,
  nosnippet: flag,
  private: flag,
});

/** An alias is a redirect or a duplicate. Links to it count for the page that it stands for. */
const ALIAS = z.object({ url: text, aliasOf: text, private: flag });

/** The shape of a line, which `export` writes and `import` reads. */
export type JsonLine = z.input<typeof RECORD> | z.input<typeof ALIAS>;

/** These fields tell the list of pages in a WACZ archive from other JSON Lines. */
type ArchiveFields = { format?: unknown; url?: unknown; ts?: unknown; text?: unknown; private?: unknown };

/** Gives one item for each line. Each is decoded strictly on its own, so a bad byte costs only its line. */
export function parseLines({ bytes, ends, isCutOff, publish }: LineBatch): LineItem<Page>[] {
  return ends.map((end, i) =>
    parseLine(bytes.subarray(ends[i - 1] ?? 0, end), !isCutOff || i < ends.length - 1, publish),
  );
}

/** A line that only looks like an entry of an archive's list of pages is private by default. */
function parseLine(bytes: Uint8Array, ended: boolean, publish: boolean): LineItem<Page> {
  let line: string;
  try {
    line = decoder.decode(bytes).trimEnd();
  } catch {
    return { fault: `the line is not UTF-8${ended ? '' : ', or the file is cut off'}; save the file again as UTF-8` };
  }
  if (line === '') return { ignored: 'blank' };
  const parsed = parseJson(line, ended);
  if ('fault' in parsed) return parsed;
  const fields: ArchiveFields = parsed.value ?? {};
  if (typeof fields.format === 'string' && fields.format.startsWith('json-pages-')) return { ignored: 'archive list' };
  const item = itemOf(parsed.value, !publish && looksArchived(fields));
  return typeof fields.url === 'string' && !fields.text ? { ...item, lacksText: true } : item;
}

/** The list's header is optional, but each entry has the time of its capture as `ts`. */
function looksArchived({ ts, private: mark }: ArchiveFields): boolean {
  return mark !== false && typeof ts === 'string' && /^(?:\d{4}-\d\d-\d\dT|\d{14}$)/.test(ts);
}

function parseJson(line: string, ended: boolean): { value: unknown } | { fault: string } {
  const nesting = nestingFault(line);
  if (nesting !== undefined) return { fault: `the line ${nesting}; leave out the fields that are no part of the page` };
  try {
    return { value: JSON.parse(line) };
  } catch (error) {
    if (!ended && line.trimStart().startsWith('{') && !line.endsWith('}')) {
      return { fault: `the file is cut off within this line; ${GET_WHOLE_COPY}` };
    }
    return { fault: `the line is not JSON (${(error as Error).message}); write one object a line` };
  }
}

function itemOf(value: unknown, isArchived: boolean): LineItem<Page> {
  const isAlias = ((value as { aliasOf?: unknown } | null)?.aliasOf ?? null) !== null;
  const parsed = (isAlias ? ALIAS : RECORD).safeParse(value, { reportInput: true });
  if (!parsed.success) return { fault: describe(parsed.error.issues[0]) };
  const record = parsed.data;
  const url = normaliseUrl(record.url);
  if (url === undefined) return { fault: `"url" ${URL_FORM}` };
  // Ignoring a misspelt "private" field would publish the page, so the line is refused.
  const mark = Object.keys(value as object).find((name) => name !== 'private' && /^\s*private\s*$/i.test(name));
  if (mark !== undefined) return { fault: `${JSON.stringify(mark)} is no field; write "private"` };
  const isPrivate = isArchived || record.private === true;
  if (!('aliasOf' in record)) {
    const structure = structureOf(record);
    if ('fault' in structure) return structure;
    const language = languageNamed(record.language ?? '');
    const page = { ...pageOf(url, record), ...structure, language: language ?? '' };
    if (language !== undefined) return { page, private: isPrivate };
    const quoted = JSON.stringify(record.language?.slice(0, MAX_QUOTED));
    const warning = `"language" is ${quoted}, which is no language tag, so the text decides; write it like en or pt-BR`;
    return { page, private: isPrivate, warning };
  }
  const target = normaliseUrl(record.aliasOf, url);
  if (target === undefined) return { fault: `"aliasOf" ${URL_FORM}` };
  if (target === url) return { fault: '"aliasOf" is the same as "url"; name the page that it stands for' };
  return { alias: { url, target }, private: isPrivate };
}

function describe({ path, input, message }: z.core.$ZodIssue): string {
  if (path.length === 0)
    return 'the line is no JSON object; write one like {"url":"https://…","text":"…"} on each line';
  const field = `"${z.core.toDotPath(path)}"`;
  return input === undefined ? `${field} is missing; add it` : `${field} ${message}; correct it`;
}

/** As on a crawled page, links and images that lead to no web address are left out. */
function pageOf(url: string, record: z.output<typeof RECORD>): Omit<Page, 'text' | 'language'> {
  const links: Page['links'] = [];
  for (const link of record.links ?? []) {
    const fields = typeof link === 'string' ? { url: link } : link;
    const target = normaliseUrl(fields.url, url);
    if (target !== undefined) links.push({ url: target, text: fields.text ?? '', endorsed: fields.endorsed ?? true });
  }
  const images = (record.images ?? []).flatMap(({ url: written, alt, caption }) => {
    const target = normaliseUrl(written, url);
    return target === undefined ? [] : { url: target, alt: alt ?? '', caption: caption ?? '' };
  });
  return {
    url,
    type: record.filetype ?? 'html',
    title: record.title ?? '',
    description: record.description ?? '',
    headings: record.headings ?? [],
    rest: record.rest ?? '',
    date: record.date ?? record.published ?? record.modified ?? undefined,
    published: record.published ?? undefined,
    modified: record.modified ?? undefined,
    links,
    images,
    noarchive: record.noarchive === true,
    nosnippet: record.nosnippet === true,
  };
}
