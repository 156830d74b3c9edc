import type { FormControl, FormOption, PageForm } from '../read/html-forms.js';
import { pathOf, withoutQuery } from '../url/url.js';
import {
  ANY_WORDS,
  CHANGE_WORDS,
  CREDENTIAL_WORDS,
  NEUTRAL_WORDS,
  PERSONAL_WORDS,
  plainWords,
  REMOVAL_WORDS,
  SEARCH_WORDS,
  SHOW_WORDS,
} from './form-words.js';

const FORBIDDEN_FIELDS = new Map([
  ['password', 'a password field'],
  ['file', 'an upload field'],
  ['email', 'an e-mail field'],
  ['tel', 'a field for a telephone number'],
  ['textarea', 'a field for a long text'],
]);
const QUERY_NAME = /^_?(?:q|s|k|kw|keys|keywords?|terms?|words?|query\w*|search\w*)$/i;
/** The values of such a field name what the server is to do. */
const VERB_NAME = /^_?(?:action|act|a|do|op|operation|cmd|command|task|method|mode|verb|aktion|accion)\d*$/i;
const SCRIPTED_CHANGE = /confirm|(?:data-|hx-)\S*(?:post|put|patch|delete)|method (?:post|put|patch|delete)/i;
/** In these phrases "order" means the order of a list. */
const SORTING = /sort\w*[\W_]*order|order\w*?[\W_]*(?:by|dir)|ordina per/gi;
/** These are words of other languages too, so they count only as a whole value, name or part of a path. */
const SHORT_REMOVAL = /(?:^|[/=])(del|rm|unsub)(?:$|[/.?&])/i;
/** A choice with such a label does something. Any other may name what is searched, as "Law and order" does. */
const CHOSEN_ACT = /^(?:buy|logout|subscribe|save (?:this|my|search)|(?:e-?mail|notify|alert|send) me)\b/i;
/** A text box is named by this many words before it. */
const CAPTION_WORDS = 5;
const DIRECTION = /asc|desc|relevan|newest|oldest|date|title|name/i;

export function isButton({ type }: FormControl): boolean {
  return type === 'submit' || type === 'image' || type === 'button';
}

export function isQueryBox({ type, name, hints }: FormControl): boolean {
  return type === 'search' || (type === 'text' && (QUERY_NAME.test(name) || SEARCH_WORDS.findIn(hints) !== undefined));
}

/** Whether an option leaves its field open, as "All" or a blank does. */
export function isOpenOption({ value, label }: Pick<FormOption, 'value' | 'label'>): boolean {
  const words = plainWords(label || value);
  return value === '' || value === '*' || (words.length <= 3 && ANY_WORDS.has(words[0] ?? label));
}

/**
 * Returns why a form must not be sent, or undefined if it may be. A form has to show that it only searches: one that
 * says nothing, or says it in unknown words, is not sent.
 *
 * Nor is one sent that has any of these:
 * - a method other than GET, on the form or on a button;
 * - a password, upload, e-mail or telephone field, or a text area;
 * - a field whose name suggests one of those, a quantity, a card or a token;
 * - a word such as "delete", "order", "log in" or "subscribe" in its address, buttons, field names or hidden values;
 * - an option or a check box that deletes, saves or subscribes;
 * - a script that asks for confirmation.
 */
export function refusalOf(form: PageForm): string | undefined {
  const { method, controls, isCut } = form;
  const methods = [method, ...controls.flatMap((control) => control.method ?? [])];
  if (methods.some((each) => !/^\s*(?:get)?\s*$/i.test(each))) return 'its method is not GET';
  if (isCut) return 'it is too large to be read whole';
  for (const control of controls) {
    const forbidden = FORBIDDEN_FIELDS.get(control.type);
    if (forbidden !== undefined) return `it has ${forbidden}`;
    const personal = personalWordOf(control);
    if (personal !== undefined && !isButton(control)) return `it has a field for "${personal}"`;
  }
  const isSearch = saysSearch(form);
  const word = changeWordOf(form, isSearch);
  if (word !== undefined) return `it says "${word}", so it may change something`;
  return isSearch || looksLikeFilter(form) ? undefined : 'nothing shows that it only searches';
}

/** A search box may offer to search anything, so around it only a password or an e-mail address counts. */
function personalWordOf(control: FormControl): string | undefined {
  const { type, name, hints, caption } = control;
  const named = PERSONAL_WORDS.findIn(isQueryBox(control) ? name : `${name} ${hints}`);
  if (named !== undefined || (type !== 'text' && type !== 'search')) return named;
  return CREDENTIAL_WORDS.findIn(`${caption.split(' ').slice(-CAPTION_WORDS).join(' ')} ${hints}`);
}

function buttonTextOf({ label, hints }: FormControl): string {
  return plainWords(label).length > 0 ? label : `${label} ${hints}`;
}

/** Whether the first button, which is the one that is pressed, says that it searches. Without any, a search box must. */
function saysSearch({ controls }: PageForm): boolean {
  const button = controls.find(({ type }) => type === 'submit' || type === 'image');
  if (!button) return controls.some(isQueryBox);
  return SEARCH_WORDS.findIn(buttonTextOf(button).replace(/submit query/i, '')) !== undefined;
}

/** A form whose button does not say that it searches needs a harmless button, and some other sign. */
function looksLikeFilter({ action, hints, heading, text, controls }: PageForm): boolean {
  const buttons = controls.filter(({ type }) => type === 'submit' || type === 'image');
  // "Show books" is harmless, but a longer label may go on to anything.
  const shows = ({ label }: FormControl): boolean =>
    plainWords(label).length <= 3 && SHOW_WORDS.findIn(label) !== undefined;
  const isNeutral = ({ label }: FormControl): boolean => plainWords(label).every((word) => NEUTRAL_WORDS.has(word));
  if (!buttons.every((button) => shows(button) || isNeutral(button))) return false;
  if (buttons.some(shows)) return true;
  const lastSegment = withoutQuery(pathOf(action)).split('/').findLast(Boolean) ?? '';
  const names = controls.map(({ name }) => name).join(' ');
  const offersAll = (options: FormOption[]): boolean => options.some(({ label }) => /^\W*(?:all|any)\b/i.test(label));
  return (
    controls.some((control) => isQueryBox(control) || offersAll(control.options)) ||
    SEARCH_WORDS.findIn(`${lastSegment} ${hints} ${names} ${heading} ${text}`) !== undefined
  );
}

/** The labels of a search form name what is searched, which may be anything. They count only for other forms. */
function changeWordOf({ action, hints, heading, text, controls }: PageForm, isSearch: boolean): string | undefined {
  if (SCRIPTED_CHANGE.test([hints, ...controls.map((control) => control.hints)].join(' '))) return 'confirm';
  const hasButton = controls.some(({ type }) => type === 'submit' || type === 'image');
  // Without a button, only the text can say what a box is for. The last heading may be of something else.
  const around = isSearch ? (hasButton ? [] : [text]) : [heading, text];
  const said = [pathOf(action), hints, ...around, ...controls.flatMap(wordingOf)];
  const hinted = [hasButton ? '' : heading, ...controls.flatMap(choicesAndHintsOf)];
  return [
    ...said.map((each) => CHANGE_WORDS.findIn(each.replace(SORTING, ' ')) ?? SHORT_REMOVAL.exec(each)?.[1]),
    ...hinted.map((each) => REMOVAL_WORDS.findIn(each) ?? CHOSEN_ACT.exec(each)?.[0]),
  ].find((word) => word !== undefined);
}

/** Any option may be chosen and any box ticked, so none may do something. */
function choicesAndHintsOf({ type, value, caption, hints, options }: FormControl): string[] {
  if (type === 'reset') return [];
  const ticked = type === 'checkbox' || type === 'radio' ? [value, caption] : [];
  return [hints, ...ticked, ...options.flatMap((option) => [option.value, option.label])];
}

function wordingOf(control: FormControl): string[] {
  const { type, name, value, label, hints, action = '', options } = control;
  if (type === 'reset') return [];
  // A button that says "Search" may have any id, such as `edit-submit`.
  if (isButton(control)) return [label, name, value, SEARCH_WORDS.findIn(label) === undefined ? hints : '', action];
  const values = [value, ...options.flatMap((option) => [option.value, option.label])];
  if (/^order$/i.test(name) && values.some((each) => DIRECTION.test(each))) return [];
  return type === 'hidden' || VERB_NAME.test(name) ? [name, ...values] : [name];
}

/** Whether a URL names an item and something to do to it, as `/item/7/delete` and `/item?id=7&do=edit` do. */
export function isActionAddress(url: string): boolean {
  const { pathname, searchParams } = new URL(url);
  const parts = pathname.toLowerCase().split('/').filter(Boolean);
  if (searchParams.size === 0 && !parts.some((part) => /\d/.test(part))) return false;
  const verbs = [...searchParams].flatMap(([name, value]) => (VERB_NAME.test(name) ? value.toLowerCase() : []));
  const last = parts.at(-1)?.replace(/\.\w+$/, '') ?? '';
  return (
    [last, ...verbs].some((word) => /^[a-z]+$/.test(word) && (CHANGE_WORDS.has(word) || SHORT_REMOVAL.test(word))) ||
    [...parts, ...searchParams.keys()].some((word) => REMOVAL_WORDS.has(word))
  );
}
