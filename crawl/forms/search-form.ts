import { z } from 'zod';
import type { FormControl, PageForm } from '../read/html-forms.js';
import { MAX_URL_LENGTH, normaliseUrl, withoutQuery } from '../url/url.js';
import { isOpenOption, isQueryBox } from './form-safety.js';

export const MAX_CHOICES = 12;
const MAX_VALUES = 2000;
const MAX_FIXED = 32;
const MAX_VALUE_LENGTH = 200;
/** A form takes at most this many characters as JSON. Its longest lists of values are cut to fit. */
export const MAX_FORM_LENGTH = 48_000;
const PAGE_SIZE = /per_?page|page_?size|^_?(?:size|limit|rows|count|num|n|max\w*|show|results)$/i;
const UNSENT = new Set(['submit', 'image', 'button', 'reset']);

const text = z.string().max(MAX_URL_LENGTH);
/** A setting is what an input sends: no value, one, or one for each ticked box. */
const choiceSchema = z.object({
  name: text,
  settings: z.array(z.array(text).max(MAX_VALUES)).min(2).max(MAX_VALUES),
  /** The first setting leaves the input open, so every other one can only narrow the results. */
  narrows: z.boolean(),
});

export const searchFormSchema = z.object({
  action: text.refine((url) => normaliseUrl(url) === url && !url.includes('?')),
  /** These are sent as they are: hidden fields, the button, and the fields that are not filled in. */
  fixed: z.array(z.tuple([text, text])).max(MAX_FIXED),
  /** These are the inputs with a finite set of values. The first setting of each is its default. */
  choices: z.array(choiceSchema).max(MAX_CHOICES),
  /** The name of the search box. */
  box: text.optional(),
  /** The server has answered blank fields with an error, so they are left out. */
  omitsBlanks: z.boolean().optional(),
});

export type FillableForm = z.infer<typeof searchFormSchema>;
type Choice = z.infer<typeof choiceSchema>;

/** One way to fill a form in: the number of a setting for each choice, and the words in the box. */
export interface FormQuery {
  settings: number[];
  words: string;
}

/** Works out what can be varied in a form that is safe to send. Returns undefined if nothing can. */
export function searchFormOf({ action, controls: all }: PageForm): FillableForm | undefined {
  const controls = all.filter(({ name, disabled }) => name !== '' && !disabled);
  const boxes = controls.filter(({ type }) => type === 'text' || type === 'search');
  const box = boxes.find(isQueryBox) ?? boxes.find(({ required }) => required) ?? boxes.at(0);
  const form: FillableForm = { action: withoutQuery(action), fixed: [], choices: [], box: box?.name };
  const grouped = new Set<string>();
  for (const control of controls) {
    const { type, name, value } = control;
    if (control === box || UNSENT.has(type) || grouped.has(name)) continue;
    if (type !== 'select' && type !== 'radio' && type !== 'checkbox') form.fixed.push([name, value]);
    else {
      grouped.add(name);
      const choice = choiceOf(controls.filter((other) => other.name === name && other.type === type));
      if (choice.settings.length > 1 && form.choices.length < MAX_CHOICES) form.choices.push(choice);
      else for (const each of choice.settings.at(0) ?? []) form.fixed.push([name, each]);
    }
  }
  // The Enter key presses the first button.
  const button = all.find(({ type }) => type === 'submit');
  if (button?.name) form.fixed.push([button.name, button.value]);
  if (button?.action || (form.box === undefined && form.choices.length === 0)) return undefined;
  for (
    let most = MAX_VALUES;
    most >= 2 && JSON.stringify(form).length > MAX_FORM_LENGTH;
    most = Math.floor(0.8 * most)
  ) {
    for (const choice of form.choices) choice.settings = choice.settings.slice(0, most);
  }
  return searchFormSchema.safeParse(form).data;
}

function choiceOf(group: FormControl[]): Choice {
  const [{ type, name }] = group;
  const offered = type === 'select' ? group[0].options : group.map((each) => ({ ...each, selected: each.checked }));
  const options = offered.filter(({ value }) => value.length <= MAX_VALUE_LENGTH).slice(0, MAX_VALUES - 2);
  const values = options.map(({ value }) => value);
  if (type === 'select' && PAGE_SIZE.test(name) && values.length > 0 && values.every((value) => /^\d+$/.test(value))) {
    return { name, settings: [[String(Math.max(...values.map(Number)))]], narrows: true };
  }
  const open = type === 'checkbox' ? undefined : options.find(isOpenOption);
  const selected = options.filter((option) => option.selected).map(({ value }) => value);
  let first = type === 'checkbox' ? selected : selected.slice(-1);
  if (open) first = [open.value];
  else if (type === 'select' && first.length === 0) first = values.slice(0, 1);
  const settings = [first, ...values.map((value) => [value]), ...(type === 'checkbox' ? [[]] : [])];
  const distinct = new Map(settings.map((setting) => [JSON.stringify(setting), setting]));
  return { name, settings: [...distinct.values()], narrows: open !== undefined };
}

export function blankQuery({ choices }: FillableForm): FormQuery {
  return { settings: choices.map(() => 0), words: '' };
}

/** Returns the URL that the form is sent as, or undefined if that is too long. */
export function submissionOf(
  { action, fixed, choices, box, omitsBlanks }: FillableForm,
  query: FormQuery,
): string | undefined {
  const pairs = new URLSearchParams(box === undefined ? [] : [[box, query.words]]);
  choices.forEach(({ name, settings }, i) =>
    settings.at(query.settings[i])?.forEach((value) => pairs.append(name, value)),
  );
  for (const [name, value] of fixed) pairs.append(name, value);
  const sent = omitsBlanks ? new URLSearchParams([...pairs].filter(([, value]) => value !== '')) : pairs;
  return normaliseUrl(`${action}?${sent.toString()}`);
}

/** Returns the names of the inputs that are varied. */
export function inputsOf({ choices, box }: FillableForm): string[] {
  return [...choices.map(({ name }) => name), ...(box === undefined ? [] : [box])];
}
