import { commonAncestor, type PlacedBlock, type Region } from './html-region.js';
import { type DateKind, DECLARED, type StatedDate } from './page-dates.js';
import type { Attributes } from './visibility.js';
import { statedTime, type WrittenDate, writtenDates } from './written-date.js';

/** This is a place in a page's body: an element, and the index of the block that is being read there. */
export interface BodyPlace {
  region: Region;
  index: number;
}

/** A dated element has a date in one of its attributes, as `<time>` has. */
export interface DatedElement extends BodyPlace {
  attributes: Attributes;
  value: string;
}

interface FoundDate extends BodyPlace {
  time: number;
  /** This is what the words before the date, or the markup around it, call it. */
  kind?: DateKind;
  isMicrodata: boolean;
  /** This is true if the markup calls it a date or a byline. */
  isMarked: boolean;
}

/** A longer block is prose, whose dates are those of its subject. */
const MAX_BYLINE_LENGTH = 200;
const MAX_BYLINE_WORDS = 14;
const MAX_DATELINE_LENGTH = 60;
const DATELINE_PLACE = /^\(?$|^(?:\p{Lu}[\p{L}./-]*,? ){0,2}\p{Lu}[\p{L}./-]*(?:, (?:den |le )?| \()$/u;
const MAX_FOUND = 300;
/** A date that nothing labels counts only within this many characters of the heading, or of the end of its article. */
const NEAR = 600;

const PUBLISHED =
  /publi[sceé]|pubblic|posted|written|created|released|veröffentlich|publiziert|erstellt|geschrieben|verfasst|gepostet|erschienen|posté|mis en ligne|geplaatst|opublikow|dodano|julkaistu|udgivet|yayın|опублик|发布|發布|公開|投稿|입력|نشر/gi;
const MODIFIED =
  /updat|modifi|edited|zuletzt|revis[ei]|changed|reviewed|aktuali[sz]|[gb]e(?:änder|arbeite)t|änderung|\bstand\b|mise? à jour|actuali[sz]|atualiz|aggiorn|bijgewerkt|gewijzigd|[ou]ppdate|opdate|päivitetty|güncel|обновл|оновл|更新|수정|تحديث/gi;
/** These label a date that is neither of the page's. */
const OTHER_LABEL =
  /\b(?:born|died|joined|registered|since|until|deadline|expires?|due|when|starts?|ends?|retrieved|accessed|generated|built|today|geboren|registriert|seit|bis|ab|termin|beginn|wann|abgerufen|heute|inscrit)\b\D{0,16}$/i;
const MARKED = /date|datum|time(?!line)|publish|posted|byline|meta|created|fecha|author/i;
const MARKED_PUBLISHED = /publish|pubdate|posted|created|(?:entry|post|article)[-_]*date/i;
const MARKED_MODIFIED = /updated|modified|last-?(?:mod|updat|edit)/i;
/** Whatever lies in such an element is about something other than the page. */
const FOREIGN_NAME =
  /(?<!has-|no-|with-|and-)(?:comment(?!ary)|kommentar)|\brepl(?:y|ies)|related|recommend|similar|popular|trending|(?<!has-|no-|with-|and-)sidebar(?![-_](?:left|right|none))|teaser|more-?(?:stories|posts|articles)|ticker|\bevents?\b|calendar|twitter-tweet|caption|post-?nav/i;
const FOREIGN_ELEMENTS = new Set([
  'nav',
  'pre',
  'code',
  'samp',
  'kbd',
  'blockquote',
  'figcaption',
  'del',
  'ins',
  'select',
]);
const FOREIGN_ITEM = /Comment|Review|Answer|Image|Video|Event|Book|Movie/;
const FOREIGN_SECTION =
  /comments?\b|repl(?:y|ies)|responses?|related|more (?:from|stor)|read (?:next|more)|see also|kommentar|ähnliche|weitere|commentaire|comentario|commenti|reacties|komentarz|комментар/i;

/** Finds the dates in a page's body that may be its own. `heading` is the index of its main heading. */
export function datesInBody(
  blocks: PlacedBlock[],
  elements: DatedElement[],
  heading: number | undefined,
  language: string,
): StatedDate[] {
  if (blocks.length === 0) return [];
  const body = new DatedBody(blocks, heading ?? Math.max(0, blocks.findIndex(isProse)));
  const found = [
    ...elements.flatMap((element) => fromElement(element, blocks, language)),
    ...fromText(blocks, language),
  ];
  const own = found.flatMap((date) => {
    const branch = body.branchTo(date.region);
    return body.isForeign(date, branch) ? [] : [{ date, shape: branch.map(shapeOf).join() + date.kind }];
  });
  // Several days in markup of one shape are a list of posts, comments or releases.
  const daysOfShape = new Map<string, Set<number>>();
  for (const { date, shape } of own)
    daysOfShape.set(shape, (daysOfShape.get(shape) ?? new Set<number>()).add(date.time));
  return own.flatMap(({ date, shape }): StatedDate[] => {
    const confidence = body.confidenceIn(date, daysOfShape.get(shape)!.size > 1);
    return confidence > 0 ? [{ kind: date.kind ?? 'published', time: date.time, confidence }] : [];
  });
}

function isProse({ block }: PlacedBlock): boolean {
  return block.text.length > MAX_BYLINE_LENGTH;
}

function namesOf({ attributes }: Pick<Region, 'attributes'>): string {
  return `${attributes.class ?? ''} ${attributes.id ?? ''} ${attributes.itemprop ?? ''}`.slice(0, 300);
}

function shapeOf({ name, attributes }: Region): string {
  return `${name}.${/^\s*([a-z_-]*)/i.exec(attributes.class ?? '')?.[1]}`;
}

function lastIndexOf(pattern: RegExp, text: string): number {
  return Array.from(text.matchAll(pattern)).at(-1)?.index ?? -1;
}

function kindByLabel(before: string): DateKind | undefined {
  const [published, modified] = [PUBLISHED, MODIFIED].map((label) => lastIndexOf(label, before.slice(-60)));
  return published === modified ? undefined : published > modified ? 'published' : 'modified';
}

function kindByMarkup(names: string): DateKind | undefined {
  if (MARKED_MODIFIED.test(names) && !/publish/i.test(names)) return 'modified';
  return MARKED_PUBLISHED.test(names) ? 'published' : undefined;
}

/** Returns the text that leads up to a block's date: since the date before it, or the block before if that is a label. */
function leadOf(blocks: PlacedBlock[], index: number, dates: WrittenDate[], which: number): string {
  const lead = blocks[index].block.text.slice(dates[which - 1]?.end ?? 0, dates[which]?.start);
  const previous = blocks[index - 1]?.block.text ?? '';
  return which === 0 && lead.length < 4 && previous.length < 30 && !/\d/.test(previous) ? `${previous} ${lead}` : lead;
}

function fromElement(
  { attributes, value, ...place }: DatedElement,
  blocks: PlacedBlock[],
  language: string,
): FoundDate[] {
  const time = statedTime(value, language);
  const isMicrodata = /date(?:Published|Created|Modified)/i.test(attributes.itemprop ?? '');
  if (time === undefined || /(?:start|end|birth|upload)Date/i.test(attributes.itemprop ?? '')) return [];
  const index = Math.min(place.index, blocks.length - 1);
  let kind = attributes.pubdate === undefined ? kindByMarkup(namesOf({ attributes })) : 'published';
  if (!isMicrodata && kind !== 'published') {
    const { text } = blocks[index].block;
    if (text.length > MAX_BYLINE_LENGTH && kind === undefined) return [];
    const dates = writtenDates(text.slice(0, MAX_BYLINE_LENGTH), language);
    const which = dates.findIndex((date) => Math.abs(date.time - time) < 2 * 86_400_000);
    const lead = leadOf(blocks, index, which < 0 ? [] : dates, Math.max(0, which));
    kind = kindByLabel(lead) ?? kind;
    if (kind === undefined && (OTHER_LABEL.test(lead) || isSentence(text))) return [];
  }
  return [{ region: place.region, index, time, kind, isMicrodata, isMarked: true }];
}

function isSentence(text: string): boolean {
  const words = text.match(/\p{L}{2,}/gu) ?? [];
  const lowerCase = words.filter((word) => /^\p{Ll}/u.test(word)).length;
  return words.length > MAX_BYLINE_WORDS || (/[.!?。]$/.test(text) && (lowerCase > 2 || text.endsWith('。')));
}

/** Reads the dateline that opens a report, as in "Leeds, 9 March 2016 – The council has…". */
function datelineOf(text: string, language: string): number | undefined {
  const date = writtenDates(text.slice(0, MAX_DATELINE_LENGTH), language).at(0);
  if (date === undefined || date.isDoubtful || !DATELINE_PLACE.test(text.slice(0, date.start))) return undefined;
  return /^\)?(?:\. | ?[-–—:|(/])/.test(text.slice(date.end, date.end + 4)) ? date.time : undefined;
}

function fromText(blocks: PlacedBlock[], language: string): FoundDate[] {
  const found: FoundDate[] = [];
  for (let index = 0; index < blocks.length && found.length < MAX_FOUND; index++) {
    const { block, region } = blocks[index];
    if (block.kind === 'code') continue;
    if (block.text.length > MAX_BYLINE_LENGTH) {
      const time = datelineOf(block.text, language);
      if (time !== undefined) found.push({ region, index, time, isMicrodata: false, isMarked: false });
      continue;
    }
    const dates = writtenDates(block.text, language);
    if (dates.length === 0) continue;
    const names = [region, region.parent ?? region].map(namesOf);
    const isMarked = region.name === 'time' || names.some((name) => MARKED.test(name));
    const isMicrodata = /date(?:Published|Created|Modified)/i.test(region.attributes.itemprop ?? '');
    dates.forEach(({ time, start, isDoubtful }, which) => {
      const lead = leadOf(blocks, index, dates, which);
      const labelled = kindByLabel(lead);
      const isPlain = !isSentence(block.text) && block.kind !== 'row' && which === 0;
      const counts = labelled === undefined ? isMarked || (isPlain && !isDoubtful) : isMarked || isPlain || start < 60;
      const kind = labelled ?? kindByMarkup(names[0]);
      if (counts && !OTHER_LABEL.test(lead)) found.push({ region, index, time, kind, isMicrodata, isMarked });
    });
  }
  return found;
}

/** Judges a date by where it stands in relation to the page's heading. */
class DatedBody {
  /** For each block, this counts the characters before it. */
  private readonly starts: number[] = [];
  /** This is the index of the first heading after the main one that opens comments or another article. */
  private readonly end: number;

  constructor(
    private readonly blocks: PlacedBlock[],
    private readonly heading: number,
  ) {
    let length = 0;
    for (const { block } of blocks) this.starts.push((length += block.text.length) - block.text.length);
    const end = blocks.findIndex(
      ({ block, linkShare }, index) =>
        index > heading + 1 &&
        block.kind === 'heading' &&
        block.text.length < 120 &&
        (FOREIGN_SECTION.test(block.text) || linkShare > 0.9),
    );
    this.end = end < 0 ? blocks.length : end;
  }

  /** Returns the elements that hold a place but not the heading, the innermost first. */
  branchTo(region: Region): Region[] {
    const shared = commonAncestor(region, this.blocks[this.heading].region);
    const branch: Region[] = [];
    for (let at: Region | undefined = region; at !== undefined && at !== shared; at = at.parent) branch.push(at);
    return branch;
  }

  isForeign({ index }: FoundDate, branch: Region[]): boolean {
    const isBeside = Math.abs(index - this.heading) <= 4;
    return branch.some(
      (region) =>
        FOREIGN_ELEMENTS.has(region.name) ||
        FOREIGN_ITEM.test(region.attributes.itemtype ?? '') ||
        (FOREIGN_NAME.test(namesOf(region)) && !/\bhentry\b|\btype-post\b/.test(namesOf(region))) ||
        (!isBeside && (region.name === 'aside' || (region.name === 'article' && this.hasOwnHeading(region, index)))),
    );
  }

  /** Returns a confidence of up to `DECLARED`, or 0 if the date is not the page's. */
  confidenceIn({ index, kind, isMicrodata, isMarked }: FoundDate, isListed: boolean): number {
    const { heading, starts } = this;
    const distance =
      index > heading ? starts[index] - starts[heading + 1] : 3 * (starts[heading] - (starts[index + 1] ?? Infinity));
    const steps = index >= heading ? index - heading : 2 * (heading - index);
    const isNear = distance <= NEAR && steps <= 16 && index < this.end;
    const evidence = (kind === undefined ? 0 : 25) + (isMarked ? 15 : 0) + (isMicrodata ? 25 : 0);
    if (isListed) return isNear && isMarked && steps <= 6 ? 10 - steps : 0;
    if (isNear) return Math.min(DECLARED - 1, 35 + evidence - steps);
    if (index >= this.end || index < heading) return kind === 'modified' || isMicrodata ? evidence / 4 : 0;
    return evidence / 2;
  }

  /** Tells whether an element has a heading next to this block, as the teaser of another article does. */
  private hasOwnHeading(element: Region, index: number): boolean {
    return this.blocks
      .slice(Math.max(0, index - 3), index + 4)
      .some(
        ({ block, region, linkShare }) =>
          (block.kind === 'heading' || linkShare > 0.9) && commonAncestor(region, element) === element,
      );
  }
}
