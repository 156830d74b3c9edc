import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import type { Readable } from 'node:stream';
import type { ImportEvent, ImportOptions } from '../admin/import/events.js';
import { ERROR_TRAILER } from '../api/download.js';
import type { PeerStatus, Status } from '../assembly/status.js';
import type { CrawlRequest, Explanation, JobStatus, Removal, RemoveRequest } from '../crawling/contract.js';
import { NodeError } from '../runtime/errors.js';
import type { SearchAnswer, SearchRequest } from '../search/coordinator/answer.js';
import type { PageLinkInfo } from '../search/coordinator/graph.js';
import { signInLink } from '../web/sign-in-link.js';

type QueryString = Record<string, string | number | boolean | undefined>;

/** Calls a node's API as its operator. It uses `node:http`, since loading `fetch` would slow every command. */
export class Client {
  constructor(
    private readonly origin: string,
    private readonly token: string,
  ) {}

  /** A client that sees only what anyone may. */
  withoutToken(): Client {
    return new Client(this.origin, '');
  }

  health(signal: AbortSignal): Promise<{ peerId: string }> {
    return this.get('/health', {}, signal);
  }

  search({ query, ...options }: Omit<SearchRequest, 'private' | 'signals'>): Promise<SearchAnswer> {
    return this.get('/search', { q: query, ...options });
  }

  status(): Promise<Status> {
    return this.get('/status');
  }

  wait(
    until: 'settled' | 'searchable',
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<Status & { reached: boolean }> {
    return this.get('/wait', { until, timeoutMs }, signal);
  }

  peers(): Promise<{ peers: PeerStatus[] }> {
    return this.get('/peers');
  }

  crawl(job: CrawlRequest): Promise<JobStatus> {
    return this.post('/jobs', job);
  }

  jobs(): Promise<{ jobs: JobStatus[] }> {
    return this.get('/jobs');
  }

  job(id: string): Promise<JobStatus> {
    return this.get(`/jobs/${encodeURIComponent(id)}`);
  }

  control(id: string, action: 'pause' | 'resume' | 'cancel'): Promise<JobStatus> {
    return this.post(`/jobs/${encodeURIComponent(id)}/${action}`);
  }

  why(url: string): Promise<Explanation & { standing?: PageLinkInfo }> {
    return this.get('/why', { url });
  }

  remove(what: RemoveRequest): Promise<Removal> {
    return this.post('/remove', what);
  }

  blocked(): Promise<{ blocked: string[] }> {
    return this.get('/blocked');
  }

  block(hosts: string[]): Promise<Removal> {
    return this.post('/block', { hosts });
  }

  unblock(hosts: string[]): Promise<{ blocked: string[] }> {
    return this.post('/unblock', { hosts });
  }

  stop(): Promise<{ stopping: true }> {
    return this.post('/stop');
  }

  /** A link that signs one browser in as the operator. It belongs in neither JSON output nor logs. */
  signInLink(): string {
    return signInLink(this.origin, this.token);
  }

  import(file: Readable, options: ImportOptions, signal?: AbortSignal): AsyncGenerator<ImportEvent> {
    return this.upload('/import', file, { ...options }, signal);
  }

  /** Sends a file, and yields what the node says of it meanwhile. The last event is `done`. */
  async *upload<Event extends { event: string }>(
    path: string,
    file: Readable,
    query: QueryString = {},
    signal?: AbortSignal,
  ): AsyncGenerator<Event> {
    const upload = this.open('POST', path, query, signal);
    let unreadable: Error | undefined;
    file.on('error', (error) => upload.destroy((unreadable = error))).pipe(upload);
    try {
      let rest = '';
      for await (const chunk of (await responseTo(upload)).setEncoding('utf8')) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop()!;
        for (const event of lines.map(decode<Event>)) {
          yield event;
          if (event.event === 'done') return;
        }
      }
      decode(rest);
    } catch (error) {
      throw unreadable ?? this.failure(error, signal);
    } finally {
      file.destroy();
      upload.destroy();
    }
  }

  /** Yields a file's bytes as they come, and throws unless it came whole. */
  async *download(path: string, query: QueryString = {}, signal?: AbortSignal): AsyncGenerator<Buffer> {
    const sent = this.open('GET', path, query, signal).setHeader('te', 'trailers').end();
    try {
      const response = await responseTo(sent);
      if (response.statusCode !== 200) decode(await textOf(response));
      yield* response;
      const failure = response.trailers[ERROR_TRAILER];
      if (failure !== undefined) decode(decodeURIComponent(failure));
    } catch (error) {
      throw this.failure(error, signal);
    } finally {
      sent.destroy();
    }
  }

  get<T>(path: string, query: QueryString = {}, signal?: AbortSignal): Promise<T> {
    return this.answer(this.open('GET', path, query, signal).end(), signal);
  }

  post<T>(path: string, body: object = {}): Promise<T> {
    return this.answer(
      this.open('POST', path, {}).setHeader('content-type', 'application/json').end(JSON.stringify(body)),
    );
  }

  private open(method: string, path: string, query: QueryString, signal?: AbortSignal): ClientRequest {
    const url = new URL(`/api/v1${path}`, this.origin);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    const headers = this.token === '' ? {} : { authorization: `Bearer ${this.token}` };
    // A connection of its own: a kept one may be closing just as the next request takes it.
    return request(url, { method, signal, agent: false, headers });
  }

  private async answer<T>(sent: ClientRequest, signal?: AbortSignal): Promise<T> {
    try {
      return decode(await textOf(await responseTo(sent)));
    } catch (error) {
      throw this.failure(error, signal);
    }
  }

  private failure(cause: unknown, signal?: AbortSignal): unknown {
    if (cause instanceof NodeError) return cause;
    if (signal?.aborted) return signal.reason;
    return new NodeError('node-gone', `the node at ${this.origin} stopped answering; start it and try again`, {
      cause,
    });
  }
}

function responseTo(sent: ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    sent.on('error', reject).on('response', (response: IncomingMessage) => {
      if (response.statusCode !== 431) resolve(response);
      else reject(new NodeError('query-limit', 'the query is far too long; shorten it'));
    });
  });
}

async function textOf(response: IncomingMessage): Promise<string> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) text += chunk;
  return text;
}

function decode<T>(text: string): T {
  const value = JSON.parse(text) as T & { error?: { code: string; message: string } };
  if (value.error !== undefined) throw new NodeError(value.error.code, value.error.message);
  return value;
}
