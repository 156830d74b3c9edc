import { label } from './text.js';
import type { Attributes } from './visibility.js';

const MAX_FORMS = 20;
const MAX_CONTROLS = 500;
/** This limits the options of all the selects of a page together. */
const MAX_OPTIONS = 10_000;
const MAX_LABEL = 200;
const MAX_TEXT = 2000;
const CONTROLS = new Set(['input', 'select', 'textarea', 'button']);
const UNREAD = new Set(['script', 'style', 'template']);
const ENDS_CAPTION = new Set(['label', 'li', 'p', 'div', 'tr']);
const HEADING = /^h[1-6]$/;
/** These attributes tell what an element is for, or what a script does with it. */
const DESCRIPTIVE =
  /^(?:id|name|role|title|alt|placeholder|autocomplete|aria-label|onsubmit|onclick|(?:data-|hx-).*(?:method|confirm|post|put|patch|delete))$/;

export interface FormOption {
  value: string;
  label: string;
  selected: boolean;
}

export interface FormControl {
  /** An input has its `type` in lower case. The others are `select`, `textarea`, `submit`, `reset` or `button`. */
  type: string;
  name: string;
  value: string;
  /** The text that a button shows. */
  label: string;
  /** The text beside the control: after a check box or a radio, and before any other. */
  caption: string;
  /** The values of the attributes that describe the control. */
  hints: string;
  checked: boolean;
  required: boolean;
  disabled: boolean;
  /** A button may send its form by another method, or to another address. */
  method?: string;
  action?: string;
  options: FormOption[];
}

/** A form as the page spells it. */
export interface PageForm {
  action: string;
  method: string;
  hints: string;
  /** The last heading before the form, and the text in it that belongs to no control. */
  heading: string;
  text: string;
  controls: FormControl[];
  /** A limit was reached, so the form may have controls that are not listed. */
  isCut: boolean;
}

function hintsOf(attributes: Attributes): string {
  const described = Object.entries(attributes).filter(([name]) => DESCRIPTIVE.test(name));
  const hints = described.map(([name, value = '']) => (/^(?:data|hx)-/.test(name) ? `${name} ${value}` : value));
  return label(hints.join(' '), MAX_TEXT);
}

/** Gathers a page's forms from the parser's events. */
export class FormReader {
  readonly #forms: (PageForm & { id?: string })[] = [];
  /** These controls name their form by its id, and may stand anywhere on the page. */
  readonly #detached: { id: string; control: FormControl }[] = [];
  readonly #open: string[] = [];
  #form?: PageForm;
  #control?: FormControl;
  #option?: FormOption & { hasValue: boolean };
  /** This check box or radio takes the text that follows it as its caption. */
  #box?: FormControl;
  #sinceControl = '';
  #options = 0;
  #heading = '';
  #headingDepth = 0;
  #unreadDepth = 0;

  get depth(): number {
    return this.#open.length;
  }

  open(name: string, attributes: Attributes): void {
    const depth = this.#open.push(name);
    if (UNREAD.has(name)) this.#unreadDepth ||= depth;
    if (this.#unreadDepth > 0) return;
    this.text(' ');
    if (HEADING.test(name)) [this.#headingDepth, this.#heading] = [depth, ''];
    else if (name === 'form') this.#beginForm(attributes);
    else if (CONTROLS.has(name)) this.#beginControl(name, attributes);
    else if (name === 'option') this.#beginOption(attributes);
    else if (this.#control?.type === 'submit') this.text(attributes.alt ?? attributes['aria-label'] ?? '');
  }

  close(isImplied: boolean): void {
    const { depth } = this;
    const name = this.#open.pop() ?? '';
    if (this.#headingDepth === depth) this.#headingDepth = 0;
    if (this.#unreadDepth === depth) this.#unreadDepth = 0;
    else if (this.#unreadDepth > 0) return;
    else if (name === 'option') this.#endOption();
    else if (CONTROLS.has(name)) this.#control = undefined;
    // The parser also closes a form with the element around it. A browser keeps it open until its own end tag.
    else if (name === 'form' && !isImplied) this.#form = this.#box = undefined;
    else if (ENDS_CAPTION.has(name) && this.#box?.caption.trim()) this.#box = undefined;
  }

  text(text: string): void {
    if (this.#unreadDepth > 0) return;
    if (this.#headingDepth > 0 && this.#heading.length < MAX_TEXT) this.#heading += text;
    const owner = this.#option ?? this.#control;
    if (owner && owner.label.length < MAX_TEXT) owner.label += text;
    if (owner || !this.#form) return;
    if (this.#form.text.length < 20 * MAX_TEXT) this.#form.text += text;
    if (this.#box && this.#box.caption.length < MAX_TEXT) this.#box.caption += text;
    this.#sinceControl = (this.#sinceControl + text).replace(/\s+/g, ' ').slice(-MAX_LABEL);
  }

  /** `isCut` says that the page was not read to its end. */
  finish(isCut: boolean): PageForm[] {
    return this.#forms.map(({ id, ...form }) => {
      const detached = this.#detached.filter((each) => each.id === id).map(({ control }) => control);
      const controls = [...form.controls, ...detached].map((each) => ({
        ...each,
        label: label(each.label, MAX_LABEL),
        caption: label(each.caption, MAX_LABEL),
      }));
      const isOver = isCut || this.#detached.length === MAX_CONTROLS || form.controls.length === MAX_CONTROLS;
      return { ...form, controls, text: label(form.text, MAX_TEXT), isCut: isOver };
    });
  }

  #beginForm(attributes: Attributes): void {
    const { id, action = '', method = '' } = attributes;
    const heading = label(this.#heading, MAX_LABEL);
    const form = { id, action, method, hints: hintsOf(attributes), heading, text: '', controls: [], isCut: false };
    [this.#form, this.#box, this.#sinceControl] = [form, undefined, ''];
    if (this.#forms.length < MAX_FORMS) this.#forms.push(form);
  }

  #beginControl(element: string, attributes: Attributes): void {
    const given = attributes.type?.trim().toLowerCase();
    let type = element;
    if (element === 'input') type = given || 'text';
    else if (element === 'button') type = given === 'reset' || given === 'button' ? given : 'submit';
    const isBox = type === 'checkbox' || type === 'radio';
    const value = attributes.value ?? (isBox ? 'on' : '');
    const control: FormControl = {
      type,
      name: attributes.name ?? '',
      value,
      label: element === 'input' && /^(?:submit|button|reset)$/.test(type) ? value : '',
      caption: isBox ? '' : this.#sinceControl,
      hints: hintsOf(attributes),
      checked: attributes.checked !== undefined,
      required: attributes.required !== undefined,
      disabled: attributes.disabled !== undefined,
      method: attributes.formmethod,
      action: attributes.formaction,
      options: [],
    };
    this.#control = control;
    if (type !== 'hidden') [this.#box, this.#sinceControl] = [isBox ? control : undefined, ''];
    const { controls } = this.#form ?? {};
    if (attributes.form !== undefined) {
      if (this.#detached.length < MAX_CONTROLS) this.#detached.push({ id: attributes.form, control });
    } else if (controls && controls.length < MAX_CONTROLS) controls.push(control);
  }

  #beginOption({ value, selected, disabled }: Attributes): void {
    this.#option = { value: value ?? '', label: '', selected: selected !== undefined, hasValue: value !== undefined };
    if (disabled === undefined && this.#options++ < MAX_OPTIONS) this.#control?.options.push(this.#option);
  }

  #endOption(): void {
    const option = this.#option;
    this.#option = undefined;
    if (!option) return;
    option.label = label(option.label, MAX_LABEL);
    if (!option.hasValue) option.value = option.label;
  }
}
