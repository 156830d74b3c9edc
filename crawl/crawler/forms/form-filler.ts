import { hash } from 'node:crypto';
import { refusalOf } from '../../forms/form-safety.js';
import { newPlan, QueryPlanner } from '../../forms/query-planner.js';
import { isDataOf, isListAddress, readResultList, repeatsSearch, type ListedRecords } from '../../forms/result-list.js';
import { inputsOf, type FillableForm, searchFormOf, searchFormSchema, submissionOf } from '../../forms/search-form.js';
import { addWords, takeWord } from '../../forms/vocabulary.js';
import { hashText } from '../../read/hash-text.js';
import type { PageForm } from '../../read/html-forms.js';
import type { Page } from '../../read/page.js';
import { cueOf } from '../../topic/link-cue.js';
import { hostOf, withoutQuery } from '../../url/url.js';
import type { UrlAdmission } from '../frontier/admission.js';
import type { OutLinks } from '../frontier/link-store.js';
import { type FrontierEntry, isLive, type Job, keyspaceOf } from '../model/job.js';
import { exclusion } from '../scope/scope.js';
import { countExcluded } from '../state/account.js';
import { type CrawlRecords, KEYS } from '../state/records.js';
import { claimOf, type UrlClaim } from '../state/url-record.js';
import { type FormProgress, type HostForms, MAX_FORMS, MAX_MENU_LINKS, MAX_SHAPES } from './host-forms.js';

const MAX_FORMS_OF_AN_ACTION = 3;
/** A list is read on until this many of its pages in a row bring no new record. */
const MAX_BARREN_PAGES = 2;
/** One call passes over at most this many queries that were sent before. */
const MAX_SKIPPED_QUERIES = 2000;
/** Until a host has shown a search box, no more of its pages' words are gathered than about this many. */
const WORDS_IN_ADVANCE = 200;

interface FetchedPage {
  page: Page;
  links: OutLinks;
  forms?: PageForm[];
}

/**
 * Fills in the search forms that a job finds. Each submission is a URL in the frontier, so robots.txt, politeness and
 * the job's scope hold for it. A form has one there at a time, since its answer decides the next. No method awaits.
 */
export class FormFiller {
  constructor(
    private readonly records: CrawlRecords,
    private readonly admission: Pick<UrlAdmission, 'route' | 'admit'>,
  ) {}

  isSubmission(job: Job, url: string): boolean {
    return this.senderOf(job, url) !== undefined;
  }

  /** Takes a form that a page on another host has. */
  accept(job: Job, { url, form: json = '', depth, passed, cue }: FrontierEntry): void {
    const form = parseForm(json);
    if (job.formBudget === undefined || form?.action !== url) return;
    this.register(job, form, { depth, passed, cue });
    this.advance(job, hostOf(url));
  }

  /** Learns from a page, and returns the links that are to be followed from it. */
  readPage(
    job: Job,
    claim: UrlClaim,
    { page, links, forms = [] }: FetchedPage,
  ): { links: OutLinks; isResultList: boolean } {
    if (job.formBudget === undefined) return { links, isResultList: false };
    const { url } = page;
    const state = this.stateOf(job, hostOf(url));
    const sender = this.senderOf(job, url);
    // A list repeats its own form, filled in.
    const others = forms.filter(({ action }) => withoutQuery(action) !== sender?.form.action);
    for (const form of others) this.discover(job, url, claim, form);
    const onward = sender ? this.readAnswer(job, sender, page, links) : this.readLinkedList(job, state, page, links);
    // A list repeats its records' words, which would then seem more common than they are.
    const wantsWords =
      state.vocabulary.size < WORDS_IN_ADVANCE || state.forms.some(({ form }) => form.box !== undefined);
    if (wantsWords) addWords(state.vocabulary, `${page.title} ${page.text}`, onward ? 0 : 1);
    const kept = [...links].filter(([to]) => (onward ? onward.has(to) : !isDataOf(url, to)));
    return { links: new Map(kept), isResultList: onward !== undefined };
  }

  /** A submission may be redirected to its list, or straight to its only record. */
  readRedirect(job: Job, url: string, to: string): void {
    const sender = this.senderOf(job, url);
    if (!sender?.current || hostOf(to) !== hostOf(url) || to === url) return;
    const { form, current } = sender;
    if (withoutQuery(to) === form.action || repeatsSearch(form, url, to)) {
      current.url = to;
      sender.requests++;
    } else {
      current.size = 1;
      current.signature = hashText(to);
      current.found = Number(!this.claimOn(job, to));
    }
  }

  /** If the blank query gets an error, the form starts again without its blank fields, which some servers stumble over. */
  readError(job: Job, url: string): void {
    const sender = this.senderOf(job, url);
    if (!sender || sender.plan.templates.length > 0 || sender.form.omitsBlanks) return;
    sender.form.omitsBlanks = true;
    sender.current = undefined;
  }

  /** Queues the next submission of each of the host's forms that has none waiting. */
  advance(job: Job, host: string): void {
    if (job.formBudget === undefined || !isLive(job) || !this.records.store.get(KEYS.forms(job.id, host))) return;
    const state = this.stateOf(job, host);
    if (state.pass < job.pass) this.revisitLists(job, host, state);
    state.forms.forEach((progress, number) => {
      const { form, plan, path } = progress;
      if (progress.current && this.claimOn(job, progress.current.url)?.place !== undefined) return;
      const planner = new QueryPlanner(form, plan, (pages) => takeWord(state.vocabulary, number, pages));
      if (progress.current && this.turnPage(job, state, progress, planner)) return;
      const excluded = exclusion(job, {
        url: submissionOf(form, planner.first().query) ?? form.action,
        drift: 0,
        hops: 0,
        ...path,
      });
      if (excluded !== undefined) return countExcluded(this.records, job, `${form.action}#form`, excluded);
      if (progress.requests < (job.formBudget ?? 0)) this.sendNext(job, state, progress, planner);
    });
  }

  private discover(job: Job, url: string, claim: UrlClaim, found: PageForm): void {
    const refusal = refusalOf(found);
    const address = `${withoutQuery(found.action)}#form`;
    if (refusal !== undefined) return countExcluded(this.records, job, address, `a form that was not sent: ${refusal}`);
    const form = searchFormOf(found);
    if (!form) return;
    const cue = job.topic && cueOf({ ...claim, url });
    const path = { depth: claim.depth + 1, passed: claim.passed, cue };
    if (hostOf(form.action) === hostOf(url)) return this.register(job, form, path);
    this.admission.route(job, { ...path, url: form.action, drift: 0, hops: 0, passed: 0, form: JSON.stringify(form) });
  }

  private register(job: Job, form: FillableForm, path: FormProgress['path']): void {
    const { forms } = this.stateOf(job, hostOf(form.action));
    const nameOf = (each: FillableForm): string => JSON.stringify([inputsOf(each), each.fixed]);
    const alike = forms.filter((other) => other.form.action === form.action);
    const known = alike.find((other) => nameOf(other.form) === nameOf(form));
    if (known) known.path.depth = Math.min(known.path.depth, path.depth);
    if (known || alike.length === MAX_FORMS_OF_AN_ACTION || forms.length === MAX_FORMS) return;
    forms.push({ form, path, plan: newPlan(), requests: 0, shapes: [] });
  }

  /** Reads one page of the answer to a submission. Returns the links to the records that no list has named before. */
  private readAnswer(job: Job, progress: FormProgress, page: Page, links: OutLinks): Set<string> {
    const { current } = progress;
    const list = this.readList(progress, page, links, (current?.requests ?? 0) + 1);
    const { onward, found } = this.sift(job, page.url, progress, list);
    if (!current) return onward;
    const hashes = [...new Set(list.records.map(({ identity }) => hashText(identity)))];
    const signature = hashes.reduce((sum, each) => (sum + each) >>> 0, 0);
    if (current.requests === 0) current.signature = signature;
    const here = new Set(hashes);
    const before = progress.menu ?? hashes.slice(0, MAX_MENU_LINKS);
    progress.menu = before.filter((each) => here.has(each));
    progress.hasVaried ||= progress.menu.length !== before.length || progress.menu.length !== hashes.length;
    // Until two lists have differed, the menu holds records too.
    const isEmpty = progress.menu.length === hashes.length && (progress.hasVaried || list.shapes.length === 0);
    if (!isEmpty) current.size += hashes.length;
    current.found += found;
    current.barren = found > 0 ? 0 : current.barren + 1;
    current.next = list.next;
    return onward;
  }

  /** Reads a list that a link has led to. Returns undefined if the page is no list of a known form. */
  private readLinkedList(job: Job, { forms }: HostForms, page: Page, links: OutLinks): Set<string> | undefined {
    const progress = forms.find(({ form }) => isListAddress(form, page.url));
    const list = progress && this.readList(progress, page, links, 1);
    if (!progress || !list || list.shapes.length === 0) return undefined;
    const { onward, found } = this.sift(job, page.url, progress, list);
    if (found > 0 && list.next !== undefined) onward.add(list.next);
    return onward;
  }

  private readList(progress: FormProgress, { url, links }: Page, allowed: OutLinks, number: number): ListedRecords {
    const followable = links.filter((link) => allowed.has(link.url));
    const list = readResultList(progress.form, { url, links: followable }, progress.shapes, number);
    progress.shapes = [...new Set([...progress.shapes, ...list.shapes])].slice(0, MAX_SHAPES);
    return list;
  }

  /** Leaves out the records that are known by another address, and counts those that the job has yet to fetch. */
  private sift(
    job: Job,
    listUrl: string,
    { path }: FormProgress,
    list: ListedRecords,
  ): { onward: Set<string>; found: number } {
    const { store } = this.records;
    const onward = new Set<string>();
    let found = 0;
    for (const { url, identity } of list.records) {
      const key = KEYS.formHistory(job.id, hostOf(listUrl), hash('sha256', identity, 'base64url').slice(0, 16));
      if (store.getText(key) === String(job.round)) continue;
      store.setRaw(key, String(job.round));
      if (url !== identity && this.claimOn(job, identity)) continue;
      onward.add(url);
      const isAllowed = exclusion(job, { url, depth: path.depth + 1, drift: 0, hops: 0, passed: 0 }) === undefined;
      if (isAllowed && !this.claimOn(job, url)) found++;
    }
    return { onward, found };
  }

  /** Queues the next page of the current list and returns true, or else hands the list's result to the planner. */
  private turnPage(job: Job, state: HostForms, progress: FormProgress, planner: QueryPlanner): boolean {
    const { current } = progress;
    if (!current) return false;
    const { next } = current;
    current.requests++;
    current.next = undefined;
    const goesOn = next !== undefined && current.barren < MAX_BARREN_PAGES;
    if (goesOn && progress.requests < (job.formBudget ?? 0) && this.queue(job, state, progress, next)) {
      current.url = next;
      return true;
    }
    planner.learn(current.trial, { ...current, isAbandoned: next !== undefined });
    progress.current = undefined;
    if (progress.requests >= (job.formBudget ?? 0) && (goesOn || planner.next())) {
      const sentence = `its form has been sent ${progress.requests} times, which is its budget`;
      countExcluded(this.records, job, `${progress.form.action}#budget`, sentence);
    }
    return false;
  }

  private sendNext(job: Job, state: HostForms, progress: FormProgress, planner: QueryPlanner): void {
    for (let skipped = 0; skipped < MAX_SKIPPED_QUERIES; skipped++) {
      const isFirst = progress.plan.templates.length === 0;
      const trial = isFirst ? planner.first() : planner.next();
      if (!trial) return;
      const url = submissionOf(progress.form, trial.query);
      const nothing = { requests: 0, size: 0, found: 0, signature: 0 };
      if (url !== undefined && this.queue(job, state, progress, url)) {
        progress.current = { trial, url, ...nothing, barren: 0 };
        return;
      }
      if (isFirst) planner.learn(trial, { ...nothing, isAbandoned: false });
    }
  }

  /** Returns false if the job has fetched the URL already, or may not. */
  private queue(job: Job, state: HostForms, progress: FormProgress, url: string): boolean {
    const host = hostOf(progress.form.action);
    if (hostOf(url) !== host || this.claimOn(job, url)?.counted === job.round) return false;
    // The form's bare address is an ordinary page if a link leads to it.
    if (url === progress.form.action && this.claimOn(job, url)) return false;
    if (state.forms.some((other) => other !== progress && other.current?.url === url)) return false;
    this.admit(job, url, progress.path);
    if (this.claimOn(job, url)?.place === undefined) return false;
    this.records.store.setRaw(KEYS.formHistory(job.id, host, String(state.sent++)), url);
    progress.requests++;
    return true;
  }

  /** No link leads to a list, so a new pass gets to the lists' stored links through the history. */
  private revisitLists(job: Job, host: string, state: HostForms): void {
    state.pass = job.pass;
    for (let number = 0; number < state.sent; number++) {
      const url = this.records.store.getText(KEYS.formHistory(job.id, host, String(number)));
      const claim = url === undefined ? undefined : claimOf(this.records.url(keyspaceOf(job), url), job.id);
      if (url !== undefined && claim) this.admit(job, url, claim);
    }
  }

  private admit(job: Job, url: string, { depth, passed, cue }: FormProgress['path']): void {
    const entry = { url, depth, passed, cue, drift: 0, hops: 0, behindForm: true };
    this.admission.admit(job, hostOf(url), entry, this.records.url(keyspaceOf(job), url));
  }

  /** Returns the job's claim on a URL if it has reached the URL in this round. */
  private claimOn(job: Job, url: string): UrlClaim | undefined {
    const claim = claimOf(this.records.url(keyspaceOf(job), url), job.id);
    return claim?.place !== undefined || claim?.counted === job.round ? claim : undefined;
  }

  private senderOf(job: Job, url: string): FormProgress | undefined {
    if (job.formBudget === undefined) return undefined;
    return this.stateOf(job, hostOf(url)).forms.find(({ current }) => current?.url === url);
  }

  /** The state is saved with whatever the caller changes in it before its next `await`. */
  private stateOf({ id, round, pass }: Job, host: string): HostForms {
    const { store } = this.records;
    const stored = store.get<HostForms>(KEYS.forms(id, host));
    const state =
      stored?.round === round ? stored : { round, pass, forms: [], vocabulary: { size: 0, words: {} }, sent: 0 };
    store.set(KEYS.forms(id, host), state);
    return state;
  }
}

function parseForm(json: string): FillableForm | undefined {
  try {
    return searchFormSchema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
