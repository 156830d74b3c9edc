import { Readable } from 'node:stream';
import type { ExportOptions } from './admin/export/options.js';
import type { ImportEvent, ImportOptions } from './admin/import/events.js';
import type { Status } from './assembly/status.js';
import type { CrawlRequest, JobStatus } from './crawling/contract.js';
import { startDaemon } from './daemon/daemon.js';
import type { GivenSettings } from './daemon/settings.js';
import type { Log } from './runtime/world.js';
import type { PageCopy, SearchAnswer, SearchRequest, SearchResult } from './search/coordinator/answer.js';

export type {
  CrawlRequest,
  ExportOptions,
  ImportEvent,
  ImportOptions,
  JobStatus,
  PageCopy,
  SearchAnswer,
  SearchResult,
  Status,
};
export type ImportReport = Extract<ImportEvent, { event: 'done' }>;
export type SearchOptions = Pick<
  SearchRequest,
  'limit' | 'offset' | 'match' | 'view' | 'topic' | 'plan' | 'explain' | 'verify' | 'local' | 'sources' | 'wait'
>;

/** The options are the flags of `rookery start`, in camel case. */
export interface NodeOptions extends GivenSettings {
  /** The path of the data folder. */
  data: string;
  /** A pino logger fits. Without one, nothing is logged. */
  log?: Log;
}

/** A method that fails rejects with an error whose `code` is one of the API's. */
export interface RookeryNode {
  peerId: string;
  addresses: string[];
  /** The origin at which the node serves its API and web page. */
  http: string;
  /** Searches the swarm's pages and this node's private ones. */
  search(query: string, options?: SearchOptions): Promise<SearchAnswer>;
  /** Returns the stored copy of a page, as text. */
  page(url: string): Promise<PageCopy>;
  /** Returns once the job has started. */
  crawl(request: CrawlRequest): Promise<JobStatus>;
  /** Takes any file that `rookery import` does, and returns once its pages are stored. `onEvent` gets each refusal. */
  import(file: Readable, options?: ImportOptions & { onEvent?: (event: ImportEvent) => void }): Promise<ImportReport>;
  /** Streams the pages as JSON Lines, which `import` can read back. `onPrivatePages` gets the number of private ones. */
  export(options?: ExportOptions & { onPrivatePages?: (pages: number) => void }): Readable;
  status(): Promise<Status>;
  /** Waits until nothing is left to crawl, publish, repair or rank. `settled` is false if the time ran out first. */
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
    page: (url) => client.get('/page', { url }),
    async import(file, { onEvent, ...options } = {}) {
      let last: ImportEvent | undefined;
      for await (last of client.import(file, options)) onEvent?.(last);
      return last as ImportReport;
    },
    export: ({ onPrivatePages = () => {}, ...options } = {}) =>
      Readable.from(client.export(options, onPrivatePages), { objectMode: false }),
    status: () => client.status(),
    settle: (timeoutMs) => client.wait('settled', timeoutMs),
    stop: () => daemon.stop(),
  };
}
