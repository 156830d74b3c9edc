import { checkSelectors, type CrawlScope, originOf, rootOf } from '../../crawl/mod.js';
import { NodeError } from '../runtime/errors.js';
import { parseAddress } from './address.js';
import { type CrawlRequest, SCOPES } from './contract.js';

const MAX_SEEDS = 100_000;
const MAX_ROOTS = 2000;
const MAX_ROOT_BYTES = 56 * 1024;
const MAX_PATTERNS = 32;
const MAX_PATTERN_BYTES = 256;
const MAX_NUMBER = 2 ** 31;
const MAX_TOPIC_LENGTH = 300;
const MAX_EXAMPLES = 20;
const TOPIC_BUDGET = 1000;
const FORM_BUDGET = 1000;
const MAX_FORM_BUDGET = 100_000;

/** A request with its defaults filled in and its seeds normalised, so that the same command gives the same one. */
export interface CheckedRequest {
  seeds: string[];
  scope: CrawlScope;
  depth?: number;
  maxPages?: number;
  private: boolean;
  include: string[];
  exclude: string[];
  keep: string[];
  drop: string[];
  /** It is never false, since a job's id is made from these fields and jobs without it must keep theirs. */
  render?: true;
  /** For the same reason these are missing, and never empty. A job has forms if it has a budget for them. */
  topic?: string;
  like?: string[];
  formBudget?: number;
  /** It is set when a job is first stored, and is no part of the command. Jobs of format 1 lack it. */
  widensToFolder?: boolean;
}

export function badRequest(message: string): NodeError {
  return new NodeError('bad-request', message);
}

export function rootsFit(roots: string[]): boolean {
  return roots.length <= MAX_ROOTS && roots.join('    ').length <= MAX_ROOT_BYTES;
}

/** A job of depth 0 follows no link, so it needs no roots, however many seeds it has. */
export function rootsOf({ scope, depth }: Pick<CheckedRequest, 'scope' | 'depth'>, urls: string[]): string[] {
  return depth === 0 ? [] : [...new Set(urls.map((url) => rootOf(scope, url)))];
}

function wholeNumber(name: string, value: number | undefined, least: number): number | undefined {
  if (value === undefined || (Number.isInteger(value) && value >= least && value < MAX_NUMBER)) return value;
  throw badRequest(`${name} must be a whole number from ${least} to ${MAX_NUMBER - 1}`);
}

function patterns(name: string, list: string[] = [], most = MAX_PATTERNS): string[] {
  const valid = list.every((each) => each !== '' && Buffer.byteLength(each) <= MAX_PATTERN_BYTES);
  if (valid && list.length <= most) return list;
  throw badRequest(`give at most ${most} ${name}, each of 1 to ${MAX_PATTERN_BYTES} bytes`);
}

/** Maps the origin of each seed that has a password to its Authorization header. Returns undefined if none has one. */
export function credentialsOf({ seeds, like = [] }: CrawlRequest): Record<string, string> | undefined {
  const given = new Map<string, string>();
  for (const { url, credentials } of [...seeds, ...like].filter((seed) => seed.includes('@')).map(parseAddress)) {
    if (!credentials) continue;
    const origin = originOf(url);
    if ((given.get(origin) ?? credentials.authorization) !== credentials.authorization) {
      throw badRequest(`two seeds give different passwords for ${origin}; crawl them in two jobs`);
    }
    given.set(origin, credentials.authorization);
  }
  // Many sites redirect from http to https, where the password is safer than where it was typed.
  const upgraded = [...given].map(([origin, value]): [string, string] => [origin.replace(/^http:/, 'https:'), value]);
  return given.size === 0 ? undefined : Object.fromEntries([...upgraded, ...given]);
}

function guidanceOf({
  topic,
  like = [],
  forms,
  formBudget,
}: CrawlRequest): Pick<CheckedRequest, 'topic' | 'like' | 'formBudget'> {
  const words = topic?.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  if (words !== undefined && (words.length > MAX_TOPIC_LENGTH || !/[\p{L}\p{N}]/u.test(words))) {
    throw badRequest(`a topic needs at least one word, and at most ${MAX_TOPIC_LENGTH} characters`);
  }
  if (like.length > MAX_EXAMPLES) throw badRequest(`give at most ${MAX_EXAMPLES} example pages`);
  if (formBudget !== undefined && !forms) throw badRequest('a budget for forms needs --forms');
  const budget = wholeNumber("a form's budget", formBudget, 1) ?? FORM_BUDGET;
  if (budget > MAX_FORM_BUDGET) throw badRequest(`a form's budget is at most ${MAX_FORM_BUDGET}`);
  return {
    ...(words !== undefined && { topic: words }),
    ...(like.length > 0 && { like: [...new Set(like.map((url) => parseAddress(url).url))].sort() }),
    ...(forms === true && { formBudget: budget }),
  };
}

export function checkRequest(request: CrawlRequest): CheckedRequest {
  const guidance = guidanceOf(request);
  const hasTopic = guidance.topic !== undefined || guidance.like !== undefined;
  // A topic is sought across hosts, and a form's records seldom lie in the folder of its page.
  const { scope = hasTopic ? 'web' : request.forms ? 'host' : 'path' } = request;
  const seeds = [...request.seeds, ...(guidance.like ?? [])];
  if (seeds.length === 0 && hasTopic) throw badRequest('a topic needs a URL to start from, or an example page');
  if (!SCOPES.includes(scope)) throw badRequest(`the scope must be one of ${SCOPES.join(', ')}`);
  if (seeds.length === 0 || seeds.length > MAX_SEEDS) {
    throw badRequest(`a crawl takes from 1 to ${MAX_SEEDS} URLs`);
  }
  const checked: CheckedRequest = {
    seeds: [...new Set(seeds.map((seed) => parseAddress(seed).url))],
    scope,
    depth: wholeNumber('the depth', request.depth, 0),
    maxPages: wholeNumber('the most pages', request.maxPages, 1) ?? (hasTopic ? TOPIC_BUDGET : undefined),
    private: request.private ?? false,
    include: patterns('include patterns', request.include),
    exclude: patterns('exclude patterns', request.exclude),
    keep: patterns('selectors to keep', request.keep),
    // See job-marker.ts for the one that is kept free.
    drop: patterns('selectors to drop', request.drop, MAX_PATTERNS - Number(hasTopic || request.forms === true)),
    ...(request.render === true && { render: true }),
    ...guidance,
  };
  const fault = checkSelectors(checked);
  if (fault !== undefined) throw badRequest(fault);
  if (!rootsFit(rootsOf(checked, checked.seeds))) {
    throw badRequest(`one job covers at most ${MAX_ROOTS} sites or folders; split it, or give it a depth of 0`);
  }
  return checked;
}
