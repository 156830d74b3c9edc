import { z } from 'zod';
import { blankQuery, type FormQuery, MAX_CHOICES, type FillableForm } from './search-form.js';

/** The number that stands for the search box among a form's inputs. */
const BOX = MAX_CHOICES;
const MAX_TEMPLATES = 96;
const MAX_INPUTS_SET = 4;
const MAX_BASES = 300;
const MAX_GOOD_WORDS = 200;
/** An input that gives the list of its base for this many values in a row changes nothing. */
const PROBES = 3;
/** Credit is counted in requests that bring nothing. Each new record earns some back, up to the limit. */
const CREDIT = { form: 40, formLimit: 60, choice: 4, words: 10, templateLimit: 15, perRecord: 0.5 };
/**
 * While a form has cost no more than its allowance, any find earns a bonus, so that the last records are sought. Beyond
 * it, the form's credit has a low limit.
 */
const ALLOWANCE = { requests: 20, perRecord: 0.33, bonus: 4, creditBeyond: 12 };
/** Fewer links than this may be no records at all, but a link to help or the like. */
const FEW = 3;
/** An empty list says little against the next value, and a list that was cut short may yet be narrowed. */
const COST_OF_DOUBT = 0.25;
/** The newest request has this share in a template's expected yield. */
const RECENCY = 0.3;
/** An input is probed before anything is combined. */
const UNPROBED = 1e6;

/** Common words bring most where lists are whole, and rarer ones where lists are cut short. */
const WORD_CLASSES = ['common', 'middling', 'rare'] as const;
/** A middling word stands on this share of as many known pages as a list can show. */
const MIDDLING_SHARE = 0.4;

const whole = z.number().int().nonnegative();
const querySchema = z.object({ settings: z.array(whole).max(MAX_CHOICES), words: z.string().max(200) });

/** A base is a query that was answered, and that a template varies in one more input. */
const baseSchema = z.object({
  query: querySchema,
  size: whole,
  signature: whole,
  /** Only its length suggests that the list was cut short, and a longer list disproves that. */
  isLongest: z.boolean().optional(),
});

/** A template is a set of inputs that are filled in together, with what such queries have brought. */
const templateSchema = z.object({
  /** The last of these is varied, and the others are set in each base. */
  inputs: z.array(whole.max(BOX)).min(1).max(MAX_INPUTS_SET),
  wordClass: z.enum(WORD_CLASSES).optional(),
  bases: z.array(baseSchema).max(MAX_BASES),
  /** How many values have been tried with the first base. */
  cursor: whole,
  credit: z.number(),
  /** The new records that one more request is expected to bring. */
  expected: z.number(),
  trials: whole,
  found: whole,
  /** How many of the trials gave the same list as their base. */
  unchanged: whole,
});

export const planSchema = z.object({
  templates: z.array(templateSchema).max(MAX_TEMPLATES),
  credit: z.number(),
  requests: whole,
  found: whole,
  /** The size of the longest list. Another of that size was probably cut short. */
  largest: whole,
  /** These inputs do not change the result. */
  inert: z.array(whole).max(BOX + 1),
  /** These words had long lists, so they can narrow other queries. */
  goodWords: z.array(z.string().max(200)).max(MAX_GOOD_WORDS),
});

/** A query that is being sent. The blank query, which goes first, has no template and no base. */
export const trialSchema = z.object({ query: querySchema, template: whole.optional(), base: baseSchema.optional() });

export type FormPlan = z.infer<typeof planSchema>;
export type FormTrial = z.infer<typeof trialSchema>;
type Template = z.infer<typeof templateSchema>;
type Base = z.infer<typeof baseSchema>;

/** What all the pages of a query's list have shown. */
export interface TrialResult {
  requests: number;
  size: number;
  found: number;
  /** A hash of the records on the first page. */
  signature: number;
  /** The list has further pages, which were not read. */
  isAbandoned: boolean;
}

export function newPlan(): FormPlan {
  return { templates: [], credit: CREDIT.form, requests: 0, found: 0, largest: 0, inert: [], goodWords: [] };
}

/**
 * Chooses the queries to send to one form. It probes each input alone, and adds a further input only to a query whose
 * list may hide records. The template that has lately brought most goes next, and one that brings nothing runs out of
 * credit. All its state is in the plan, which it changes.
 *
 * Behind a lone search box with short lists and no paging, it often misses a record that has only very common words and
 * words of its own.
 */
export class QueryPlanner {
  constructor(
    private readonly form: FillableForm,
    private readonly plan: FormPlan,
    /** Takes an untried word that stands on about this many of the site's pages. */
    private readonly takeWord: (pages: number) => string | undefined,
  ) {}

  first(): FormTrial {
    return { query: blankQuery(this.form) };
  }

  /** Returns undefined if nothing is worth sending. New words may change that. */
  next(): FormTrial | undefined {
    const { templates, credit, inert } = this.plan;
    const open = templates.filter((each) => each.credit > 0 && !each.inputs.some((input) => inert.includes(input)));
    for (const template of credit > 0 ? open.sort((a, b) => b.expected - a.expected) : []) {
      const trial = this.draw(template);
      if (trial) return { ...trial, template: templates.indexOf(template) };
    }
    return undefined;
  }

  learn({ query, template: number, base }: FormTrial, result: TrialResult): void {
    const { plan } = this;
    const { requests, size, found, signature, isAbandoned } = result;
    const template = number === undefined ? undefined : plan.templates.at(number);
    const isUnchanged = size > 0 && plan.found >= FEW && base?.signature === signature;
    // An input that narrows a list without shortening it has met the list's limit.
    const isAtLimit = size > 0 && (isAbandoned || (size === base?.size && !isUnchanged));
    const isFull = isAtLimit || (size >= FEW && isAboutAsLong(size, plan.largest));
    if (size > 1.5 * plan.largest) plan.goodWords = [];
    plan.largest = Math.max(plan.largest, size);
    plan.found += found;
    plan.requests += requests;
    const isThrifty = plan.found < FEW || plan.requests < ALLOWANCE.requests + ALLOWANCE.perRecord * plan.found;
    const bonus = isThrifty ? ALLOWANCE.bonus : 0;
    const inDoubt = size === 0 || (isFull && !isUnchanged && !isAbandoned);
    const earned = found > 0 ? bonus + found * CREDIT.perRecord : -requests * (inDoubt ? COST_OF_DOUBT : 1);
    // A form that has never brought anything may be one that only a script answers.
    const cost = requests * (size > 0 ? 1 : plan.found >= FEW ? COST_OF_DOUBT : 2 * COST_OF_DOUBT);
    plan.credit = Math.min(
      isThrifty ? CREDIT.formLimit : ALLOWANCE.creditBeyond,
      plan.credit + (found > 0 ? earned : -cost),
    );
    if (template) this.score(template, result, earned, isUnchanged);
    if (template?.wordClass && isFull && !isUnchanged && plan.goodWords.length < MAX_GOOD_WORDS) {
      plan.goodWords.push(query.words);
    }
    const answered = { query, size, signature };
    if (!template) this.probeEachInput(answered);
    else if (template.inputs.length < MAX_INPUTS_SET) this.extend(template, answered, { isFull, isAtLimit, found });
  }

  private score(template: Template, { found, requests }: TrialResult, earned: number, isUnchanged: boolean): void {
    const gain = found / Math.max(1, requests);
    template.trials++;
    template.expected = template.expected === UNPROBED ? gain : (1 - RECENCY) * template.expected + RECENCY * gain;
    template.credit = Math.min(CREDIT.templateLimit, template.credit + earned);
    template.found += found;
    template.unchanged += Number(isUnchanged);
    const [input] = template.inputs;
    // A list that is cut short may begin with the records of one value, so a single probe proves nothing.
    if (template.inputs.length > 1 || input === BOX || template.unchanged < template.trials) return;
    if (template.trials < PROBES) template.expected = UNPROBED;
    else this.plan.inert.push(input);
  }

  private probeEachInput(base: Base): void {
    const { form } = this;
    for (const input of form.choices.keys()) this.add({ inputs: [input] }, base, UNPROBED);
    if (form.box !== undefined)
      for (const wordClass of WORD_CLASSES) this.add({ inputs: [BOX], wordClass }, base, UNPROBED);
  }

  private extend(
    parent: Template,
    base: Base,
    { isFull, isAtLimit, found }: { isFull: boolean; isAtLimit: boolean; found: number },
  ): void {
    const { form, plan } = this;
    const unset = [...form.choices.keys()].filter((input) => !parent.inputs.includes(input));
    // A second word narrows the list of a first.
    const hasRoom = form.box !== undefined && !base.query.words.includes(' ');
    for (const input of hasRoom ? [...unset, BOX] : unset) {
      const inputs = [...parent.inputs, input];
      const mayWiden = input !== BOX && !form.choices[input].narrows;
      // Some forms answer only when two inputs are set.
      const mayNeedMore = base.size === 0 && parent.found < FEW && input !== BOX && !parent.wordClass;
      const isNeeded = mayNeedMore && (plan.found < FEW || (this.find({ inputs })?.found ?? 0) > 0);
      if (!isFull && !isNeeded && !(mayWiden && (base.size > 0 || !parent.wordClass))) continue;
      this.add({ inputs }, { ...base, isLongest: isFull && !isAtLimit && !mayWiden }, Math.max(found, 1) / 2);
      if (isNeeded) parent.credit = Math.max(parent.credit, 1);
    }
  }

  private find({ inputs, wordClass }: Pick<Template, 'inputs' | 'wordClass'>): Template | undefined {
    return this.plan.templates.find((each) => String(each.inputs) === String(inputs) && each.wordClass === wordClass);
  }

  private add(kind: Pick<Template, 'inputs' | 'wordClass'>, base: Base, expected: number): void {
    const { templates } = this.plan;
    const template = this.find(kind);
    if (template && template.credit > 0 && template.bases.length < MAX_BASES) template.bases.push(base);
    if (template || templates.length === MAX_TEMPLATES) return;
    const credit = kind.inputs.at(-1) === BOX ? CREDIT.words : CREDIT.choice;
    templates.push({ ...kind, bases: [base], cursor: 0, credit, expected, trials: 0, found: 0, unchanged: 0 });
  }

  private draw(template: Template): Omit<FormTrial, 'template'> | undefined {
    const { bases, wordClass } = template;
    const input = template.inputs[template.inputs.length - 1];
    const count = input === BOX ? this.plan.goodWords.length : (this.form.choices.at(input)?.settings.length ?? 1) - 1;
    for (; bases.length > 0; bases.shift(), template.cursor = 0) {
      const [base] = bases;
      if (base.isLongest && !isAboutAsLong(base.size, this.plan.largest)) continue;
      if (wordClass) {
        const words = this.takeWord(
          { common: Number.MAX_SAFE_INTEGER, middling: Math.max(2, MIDDLING_SHARE * this.plan.largest), rare: 1 }[
            wordClass
          ],
        );
        return words === undefined ? undefined : { base, query: { ...base.query, words } };
      }
      if (input === BOX && count === 0) return undefined;
      if (template.cursor < count) return { base, query: this.vary(base.query, input, template.cursor++, count) };
    }
    return undefined;
  }

  private vary(query: FormQuery, input: number, turn: number, count: number): FormQuery {
    if (input !== BOX) return { ...query, settings: query.settings.with(input, 1 + spread(turn, count)) };
    const words = new Set([query.words, this.plan.goodWords[turn]].filter(Boolean));
    return { ...query, words: [...words].sort().join(' ') };
  }
}

/** A link or two that only some lists have must not hide that two lists are at the same limit. */
function isAboutAsLong(size: number, largest: number): boolean {
  return size + 1 >= 0.95 * largest;
}

/** Visits each of `count` values once, in strides, so that the first few probes are a fair sample of them. */
function spread(turn: number, count: number): number {
  const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));
  let stride = Math.max(1, Math.round(0.38 * count));
  while (divisor(stride, count) !== 1) stride++;
  return (turn * stride) % count;
}
