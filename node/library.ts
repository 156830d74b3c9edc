import type { Readable } from 'node:stream';
import type { CrawlRequest, JobStatus } from './crawling/contract.js';
import { startDaemon } from './daemon/daemon.js';
import type { GivenSettings } from './daemon/settings.js';
import type { ImportEvent } from './import/importer.js';
import type { SearchAnswer, SearchRequest, SearchResult } from './search/answer.js';
import type { Status } from './status.js';
import type { Log } from './world.js';

export type { CrawlRequest, ImportEvent, JobStatus, SearchAnswer, SearchResult, Status };
export type SearchOptions = Pick<SearchRequest, 'limit' | 'offset' | 'match' | 'view' | 'plan' | 'explain' | 'local'>;

/** The flags of `rookery start`, in camel case. */
export interface NodeOptions extends GivenSettings {
  /** The data folder. */
  data: string;
  /** A pino logger fits. Without one, nothing is logged. */
  log?: Log;
}

/** A method that fails rejects with an error whose `code` is one of the API's. */
export interface RookeryNode {
  peerId: string;
  addresses: string[];
  /** The origin of its API and web page. */
  http: string;
  search(query: string, options?: SearchOptions): Promise<SearchAnswer>;
  /** Returns once the job has started. */
  crawl(request: CrawlRequest): Promise<JobStatus>;
  /** Reads JSON Lines as the events are taken. */
  import(file: Readable, options?: { private: boolean }): AsyncIterable<ImportEvent>;
  status(): Promise<Status>;
  /** Waits until nothing is left to crawl, publish or repair. `settled` is false if the time ran out first. */
  settle(timeoutMs: number): Promise<Status>;
  stop(): Promise<void>;
}

const SILENT: Log = { debug() {}, info() {}, warn() {}, error() {} };

/** Runs a node in this process, as `rookery start` would. */
export async function createNode({ data, log = SILENT, ...settings }: NodeOptions): Promise<RookeryNode> {
  const daemon = await startDaemon({ folder: data, settings, log });
  const { peerId, addresses, http, client } = daemon;
  return {
    peerId,
    addresses,
    http,
    search: (query, options) => client.search({ ...options, query }),
    crawl: (request) => client.crawl(request),
    import: (file, options = { private: false }) => client.import(file, options),
    status: () => client.status(),
    settle: (timeoutMs) => client.wait('settled', timeoutMs),
    stop: () => daemon.stop(),
  };
}
