import type { Attributes } from './visibility.js';

/**
 * - `ornament`: the element's text is no words, such as the name of an icon or the numbers beside code.
 * - `spoken`: it is meant for screen readers, so it may describe a link but is not text of the page.
 * - `chip`: it is drawn as a box of its own, so it never shares a word with its neighbours.
 */
export type InlineRole = 'ornament' | 'spoken' | 'chip';

const ICON_FONT = 'material-(?:icons|symbols)[\\w-]*|google-symbols|mat-icon';
const LINE_NUMBERS =
  'linenos?|linenodiv|(?:[\\w-]+-)?(?:line-?number|ln-numbers|blob-num)|line-numbers-(?:rows|wrapper)';
const SPOKEN = 'sr-only|visually-?hidden|screen-?reader(?:-text|-only)?|element-invisible|show-for-sr|assistive-text';
const PERMALINKS = 'headerlink|mw-editsection';
const CHIPS = '(?:[\\w-]+[-_])?(?:tag|badge|chip|pill|label|btn|button|keyword|category)';
const ROLE = new RegExp(
  `(?:^|\\s)(?:(${ICON_FONT}|${PERMALINKS}|${LINE_NUMBERS})|(${SPOKEN})|(${CHIPS}))(?=\\s|$)`,
  'i',
);
const GUTTER = /(?:^|[\s-])(?:gutter|line-?numbers|nums)(?:\s|$)/;
const TAG_LIST = /(?<![a-z])(?:tags|tag-?(?:list|cloud)|keywords|categories|labels|topics|chips|badges)(?![a-z])/i;
const ICON = /(?<![a-z])icons?(?![a-z])/i;
const ANCHOR = /anchor|permalink|hash/i;
const MAX_CLASS = 300;

/** Judges an element by the class names that icon fonts, highlighters and CSS frameworks have in common. */
export function inlineRoleOf(name: string, { class: names }: Attributes, inCode: boolean): InlineRole | undefined {
  if (name === 'mat-icon' || name === 'md-icon' || (name === 'button' && inCode)) return 'ornament';
  if (names === undefined || names.length > MAX_CLASS) return undefined;
  if (name === 'td' && GUTTER.test(names)) return 'ornament';
  if (inCode && (names === 'ln' || names === 'lnt')) return 'ornament';
  const match = ROLE.exec(names);
  if (match === null) return undefined;
  // On these elements such a class asks for line numbers, and the element holds the code itself.
  if (match[1] !== undefined) return /^(?:pre|code|table|body|figure)$/.test(name) ? undefined : 'ornament';
  if (match[2] !== undefined) return 'spoken';
  return inCode ? undefined : 'chip';
}

/** The children of such an element are drawn apart, with or without white space between them. */
export function isTagList({ class: names }: Attributes): boolean {
  return names !== undefined && names.length <= MAX_CLASS && TAG_LIST.test(names);
}

export function mayBeMark({ class: names }: Attributes, isInHeading: boolean): boolean {
  return isInHeading || (names !== undefined && ICON.test(names));
}

/** Tells by its whole text whether an element is a mark: the name of an icon, or the sign beside a heading. */
export function isMark(name: string, attributes: Attributes, text: string, isInHeading: boolean): boolean {
  const { class: names = '', href = '' } = attributes;
  if (ICON.test(names) && /^[a-z][a-z\d_]{1,40}$/.test(text) && (name === 'i' || text.includes('_'))) return true;
  if (!isInHeading) return false;
  if (/^(?:#{2,6}|¶)$/.test(text) || (ANCHOR.test(names) && isPermalinkSign(text))) return true;
  return href.includes('#') && /^(?:permalink|anchor|link|(?:direct |permanent |perma)?link to .*)$/i.test(text);
}

/** Tells whether a superscript ends the word before it, as in 47th, Mme, XIXe and m2. Any other is a note or a power. */
export function continuesWord(before: string, superscript: string): boolean {
  if (/\d$/.test(before))
    return /^\p{L}{2,4}$/u.test(superscript) || (/^[eoaª]$/.test(superscript) && !/\d{4}$/.test(before));
  if (/(?<!\p{L})(?:[IVXL]+|\p{Lu}|n)$/u.test(before) && /^\p{Ll}{1,4}$/u.test(superscript)) return true;
  return /(?<!\p{L})(?:\p{L}|[kcdm]m|ft)$/u.test(before) && /^[23]$/.test(superscript);
}

/** Tells whether a text ends in a letter or digit of a script that puts spaces between words. */
export function endsInWord(text: string): boolean {
  return /(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}]$/u.test(text);
}

export function startsWithWord(text: string): boolean {
  return /^[\p{L}\p{N}]/u.test(text);
}

/** Tells whether a link's whole text is a sign that stands for "link to here" or "back to the text". */
export function isPermalinkSign(text: string): boolean {
  return /^(?:[#¶§∞⚓🔗↩↑^\u200b\ue000-\uf8ff]|\ufe0e|\ufe0f){0,3}$/u.test(text.trim());
}
