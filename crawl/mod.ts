export { Crawler } from './crawler/crawler.js';
export { interpretResponse, type UrlObservation } from './crawler/download/observation.js';
export type { CrawlExplanation, HostWait } from './crawler/explain.js';
export { siteContains, type UrlSelection } from './crawler/jobs/withdrawal.js';
export type { CrawlBounds, CrawlScope, FrontierEntry, Job } from './crawler/model/job.js';
export { MAX_JAR_LENGTH, seedEntry } from './crawler/model/job.js';
export type { CrawlPeers, CrawlResult, FetchPolicy, RobotsAnswer, UrlRemoval } from './crawler/model/ports.js';
export {
  rootCauseOf,
  SKIP_KINDS,
  SKIP_REASONS,
  type SkipCount,
  type SkipKind,
  skipKindOf,
} from './crawler/model/skip-reasons.js';
export type { SampleResponse } from './crawler/politeness/sample-fetcher.js';
export { rootFor, rootOf } from './crawler/scope/scope.js';
export { URLS_PER_PAGE } from './crawler/state/account.js';
export { forgetLost } from './crawler/state/forget-lost.js';
export { checkCidr, isPublicAddress } from './fetch/address-guard.js';
export { codingsOf, decode as undoCoding } from './fetch/content-coding.js';
export type * from './fetch/fetcher.js';
export { createFetcher, type FetcherOptions } from './fetch/http-fetcher.js';
export { basicAuthorization } from './fetch/request-headers.js';
export type { BlockKind, BlockSpan, BlockStyle, TextRange } from './read/blocks.js';
export { decodeBody } from './read/charset.js';
export { parseDate } from './read/date.js';
export { EXTRACTOR_VERSION } from './read/extraction.js';
export {
  FORMATS,
  formatOf,
  isBinaryFormat,
  maxBytesBeforeSniffing,
  namedTypeOf,
  PAGE_TYPES,
  type PageType,
  tooLargeReason,
} from './read/formats.js';
export { sniffWithinLimit } from './read/sniff.js';
export { datesInAddress } from './read/page-dates.js';
export type * from './read/page.js';
export { readResource } from './read/read-resource.js';
export type * from './read/resource.js';
export { checkSelectors } from './read/selectors.js';
export { createRenderer } from './render/chromium-renderer.js';
export type { Renderer } from './render/renderer.js';
export { wallBehindRedirect } from './read/wall-kinds.js';
export { MAX_FORM_LENGTH } from './forms/search-form.js';
export { linkCueSchema } from './topic/link-cue.js';
export { isNearBest } from './topic/promise.js';
export { type Topic, topicSchema } from './topic/topic.js';
export { topicTerms } from './topic/topic-terms.js';
export { hasCredentials, hostOf, MAX_URL_LENGTH, normaliseUrl, originOf } from './url/url.js';
export { compareVersions, type UrlVersion, versionOf } from './url/version.js';
export { matchesPrefix } from './url/wildcard.js';
