import { z } from 'zod';
import type { Supervisor } from '../admin/moving/supervisor.js';
import type { Node } from '../assembly/node.js';

const NO_INPUT = z.object({});

/** What a handler is given beside its input. */
export interface RequestContext {
  node: Node;
  supervisor: Supervisor;
  /** These are the sites of `--site-search`. */
  sites: readonly URL[];
  /** Whether the request carried the operator's token. */
  operator: boolean;
  /** Fires when the client has disconnected. */
  signal: AbortSignal;
  /** The request's body, which is left unread only for an upload. */
  body: AsyncIterable<Buffer>;
}

interface RouteBase<Input extends z.ZodObject> {
  summary: string;
  access: 'anyone' | 'operator';
  /** The path's parameters, together with the query string of a GET or an upload, or the JSON body of another POST. */
  input: Input;
}

/** A route that answers with one JSON value. */
export interface JsonRoute<Input extends z.ZodObject = z.ZodObject, Output = unknown> extends RouteBase<Input> {
  output: z.ZodType<Output>;
  handle(input: z.output<Input>, context: RequestContext): NoInfer<Output> | Promise<NoInfer<Output>>;
}

/** A route that reads a file from the body, and answers with a line of JSON for each event that it emits. */
export interface UploadRoute<Input extends z.ZodObject = z.ZodObject, Event = unknown> extends RouteBase<Input> {
  output: z.ZodType<Event>;
  upload(input: z.output<Input>, context: RequestContext, emit: (event: Event) => void): Promise<void>;
}

/** A route that answers with a file of any size. */
export interface DownloadRoute<Input extends z.ZodObject = z.ZodObject> extends RouteBase<Input> {
  mediaType: string;
  /** Gives further headers of the response, which describe the file. */
  headers?(input: z.output<Input>, context: RequestContext): Promise<Record<string, string>>;
  download(input: z.output<Input>, context: RequestContext): AsyncIterable<Uint8Array | string>;
}

export type ApiRoute = JsonRoute | UploadRoute | DownloadRoute;

type NoInput = typeof NO_INPUT;
/** A row takes no input and is for the operator alone, unless it says otherwise. */
type RouteRow<R extends RouteBase<z.ZodObject>> = Omit<R, 'input' | 'access'> & Partial<Pick<R, 'input' | 'access'>>;

/** Checks a handler against its schemas, and keeps their types for the client. */
export function route<O, I extends z.ZodObject = NoInput>(row: RouteRow<JsonRoute<I, O>>): JsonRoute<I, O>;
export function route<O, I extends z.ZodObject = NoInput>(row: RouteRow<UploadRoute<I, O>>): UploadRoute<I, O>;
export function route<I extends z.ZodObject = NoInput>(row: RouteRow<DownloadRoute<I>>): DownloadRoute<I>;
export function route(row: object): object {
  return { input: NO_INPUT, access: 'operator', ...row };
}
