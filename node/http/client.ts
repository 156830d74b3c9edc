import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { z } from 'zod';
import {
  BLOCKED_PAGES_HEADER,
  type ExportOptions,
  includesPrivate,
  PRIVATE_PAGES_HEADER,
} from '../admin/export/options.js';
import type { RouteTable } from '../api/routes/mod.js';
import type { Status } from '../assembly/status.js';
import { NodeError } from '../runtime/errors.js';
import { signInLink } from '../web/sign-in-link.js';
import { ERROR_TRAILER } from './streaming.js';

// Only the types of the route table are imported, since its schemas and handlers would slow every command's start.

/** The paths of the routes that have this method and this kind of handler. */
type RoutePath<Method extends string, Handler extends string> = {
  [Key in keyof RouteTable]: Key extends `${Method} ${infer Path}`
    ? Handler extends keyof RouteTable[Key]
      ? Path
      : never
    : never;
}[keyof RouteTable];
type RouteInput<Key> = z.input<RouteTable[Key & keyof RouteTable]['input']>;
type RouteOutput<Key> = RouteTable[Key & keyof RouteTable] extends { output: z.ZodType<infer Output> } ? Output : never;
type RouteAnswer<Key> = Promise<RouteOutput<Key>>;
/** The input may be left out if none of its fields is required. */
type RouteArguments<Key> =
  {} extends RouteInput<Key>
    ? [input?: RouteInput<Key>, signal?: AbortSignal]
    : [input: RouteInput<Key>, signal?: AbortSignal];

/** Calls a node's API as its operator. It uses `node:http`, since loading `fetch` would slow every command. */
export class Client {
  constructor(
    private readonly origin: string,
    private readonly token: string,
  ) {}

  /** Returns a client that sees only what anyone may see. */
  withoutToken(): Client {
    return new Client(this.origin, '');
  }

  get<Path extends RoutePath<'GET', 'handle'>>(
    path: Path,
    ...[input, signal]: RouteArguments<`GET ${Path}`>
  ): RouteAnswer<`GET ${Path}`> {
    return this.answer(this.open('GET', path, input, signal).end(), signal);
  }

  post<Path extends RoutePath<'POST', 'handle'>>(
    path: Path,
    ...[input, signal]: RouteArguments<`POST ${Path}`>
  ): RouteAnswer<`POST ${Path}`> {
    const [filled, fields] = fillPath(path, input);
    const sent = this.open('POST', filled, {}, signal).setHeader('content-type', 'application/json');
    return this.answer(sent.end(JSON.stringify(fields)), signal);
  }

  health(signal: AbortSignal): RouteAnswer<'GET /health'> {
    return this.get('/health', {}, signal);
  }

  search(
    { query, ...options }: Omit<RouteInput<'GET /search'>, 'q'> & { query: string },
    signal?: AbortSignal,
  ): RouteAnswer<'GET /search'> {
    return this.get('/search', { q: query, ...options }, signal);
  }

  /** The token brings the fields that the route leaves out for other callers. */
  status(): Promise<Status> {
    return this.get('/status') as Promise<Status>;
  }

  wait(until: RouteInput<'GET /wait'>['until'], timeoutMs: number, signal?: AbortSignal): RouteAnswer<'GET /wait'> {
    return this.get('/wait', { until, timeoutMs }, signal);
  }

  peers(): RouteAnswer<'GET /peers'> {
    return this.get('/peers');
  }

  crawl(job: RouteInput<'POST /jobs'>): RouteAnswer<'POST /jobs'> {
    return this.post('/jobs', job);
  }

  jobs(): RouteAnswer<'GET /jobs'> {
    return this.get('/jobs');
  }

  job(id: string): RouteAnswer<'GET /jobs/:id'> {
    return this.get('/jobs/:id', { id });
  }

  control(id: string, action: RouteInput<'POST /jobs/:id/:action'>['action']): RouteAnswer<'POST /jobs/:id/:action'> {
    return this.post('/jobs/:id/:action', { id, action });
  }

  why(url: string): RouteAnswer<'GET /why'> {
    return this.get('/why', { url });
  }

  remove(what: RouteInput<'POST /remove'>): RouteAnswer<'POST /remove'> {
    return this.post('/remove', what);
  }

  blocked(): RouteAnswer<'GET /blocked'> {
    return this.get('/blocked');
  }

  block(hosts: string[], options: { delete?: boolean } = {}): RouteAnswer<'POST /block'> {
    return this.post('/block', { hosts, ...options });
  }

  unblock(hosts: string[]): RouteAnswer<'POST /unblock'> {
    return this.post('/unblock', { hosts });
  }

  stop(): RouteAnswer<'POST /stop'> {
    return this.post('/stop');
  }

  /** Returns a link that signs one browser in as the operator. It must stay out of JSON output and logs. */
  signInLink(): string {
    return signInLink(this.origin, this.token);
  }

  import(
    file: Readable,
    options: RouteInput<'POST /import'>,
    signal?: AbortSignal,
  ): AsyncGenerator<RouteOutput<'POST /import'>> {
    return this.upload('/import', file, options, signal);
  }

  /** Sends a file, and yields the node's events as they come. The last event is `done`. */
  async *upload<Path extends RoutePath<'POST', 'upload'>>(
    path: Path,
    file: Readable,
    ...[input, signal]: RouteArguments<`POST ${Path}`>
  ): AsyncGenerator<RouteOutput<`POST ${Path}`>> {
    const upload = this.open('POST', path, input, signal);
    let unreadable: Error | undefined;
    file.on('error', (error) => upload.destroy((unreadable = error))).pipe(upload);
    try {
      let rest = '';
      for await (const chunk of (await responseTo(upload)).setEncoding('utf8')) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop()!;
        for (const event of lines.map(decode<Awaited<RouteOutput<`POST ${Path}`>> & { event: string }>)) {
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

  /** `onPrivatePages` is told how many private pages the file holds, before its first byte. */
  export(
    options: ExportOptions,
    onPrivatePages: (pages: number) => void,
    signal?: AbortSignal,
    onBlockedPages?: (pages: number) => void,
  ): AsyncGenerator<Buffer> {
    // Leaving private pages out is always asked for, so that a node that cannot do so refuses the request.
    const input = includesPrivate(options) ? options : { ...options, withPrivate: false };
    return this.receive('/export', input, signal, ({ headers }) => {
      onPrivatePages(Number(headers[PRIVATE_PAGES_HEADER] ?? 0));
      onBlockedPages?.(Number(headers[BLOCKED_PAGES_HEADER] ?? 0));
    });
  }

  /** Yields a file's bytes as they come, and throws unless it came whole. */
  download<Path extends RoutePath<'GET', 'download'>>(
    path: Path,
    ...[input, signal]: RouteArguments<`GET ${Path}`>
  ): AsyncGenerator<Buffer> {
    return this.receive(path, input, signal);
  }

  private async *receive(
    path: string,
    input: unknown,
    signal?: AbortSignal,
    onResponse?: (response: IncomingMessage) => void,
  ): AsyncGenerator<Buffer> {
    const sent = this.open('GET', path, input, signal).setHeader('te', 'trailers').end();
    try {
      const response = await responseTo(sent);
      if (response.statusCode !== 200) decode(await text(response));
      onResponse?.(response);
      yield* response;
      const failure = response.trailers[ERROR_TRAILER];
      if (failure !== undefined) decode(decodeURIComponent(failure));
    } catch (error) {
      throw this.failure(error, signal);
    } finally {
      sent.destroy();
    }
  }

  private open(method: string, path: string, input: unknown, signal?: AbortSignal): ClientRequest {
    const [filled, query] = fillPath(path, input);
    const url = new URL(`/api/v1${filled}`, this.origin);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    const headers = this.token === '' ? {} : { authorization: `Bearer ${this.token}` };
    // Each request has its own connection, since a kept-alive one may be closing just as the next request takes it.
    return request(url, { method, signal, agent: false, headers });
  }

  private async answer<T>(sent: ClientRequest, signal?: AbortSignal): Promise<T> {
    try {
      return decode(await text(await responseTo(sent)));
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

type InputFields = Record<string, string | number | boolean | undefined>;

/** Puts the input's values in place of the path's `:name` parameters, and returns the fields that are left over. */
function fillPath(path: string, input: unknown): [path: string, rest: InputFields] {
  const rest = { ...(input as InputFields) };
  const filled = path.replace(/:(\w+)/g, (_, name: string) => {
    const value = encodeURIComponent(rest[name]!);
    delete rest[name];
    return value;
  });
  return [filled, rest];
}

function responseTo(sent: ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => sent.on('error', reject).on('response', resolve));
}

function decode<T>(json: string): T {
  const value = JSON.parse(json) as T & { error?: { code: string; message: string } };
  if (value.error !== undefined) throw new NodeError(value.error.code, value.error.message);
  return value;
}
