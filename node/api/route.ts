import { z } from 'zod';
import type { Supervisor } from '../admin/moving/supervisor.js';
import type { Node } from '../assembly/node.js';
import { NodeError } from '../runtime/errors.js';
import { type Chunks, Download } from './download.js';
import { describeFault } from './values.js';

/** What a handler knows beside its input. */
export interface Call {
  node: Node;
  /** Whether the request bore the token. */
  operator: boolean;
  /** Fires when the asker has gone. */
  signal: AbortSignal;
  /** The unread body, for a route that streams. */
  body: AsyncIterable<Buffer>;
  supervisor: Supervisor;
}

interface Declaration<Input, Output> {
  method: 'GET' | 'POST';
  /** Under /api/v1. */
  path: string;
  summary: string;
  access: 'anyone' | 'operator';
  /** Counts towards the bound on searches at once. */
  bounded?: true;
  /** Path parameters, with the query string of a GET or an upload, or the JSON body of any other POST. */
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  /** Set for a download, whose output is no JSON. */
  mediaType?: string;
}

type RouteHandler<Input, Output> =
  | { handle: (input: Input, call: Call) => Output | Promise<Output> }
  /** Reads the body itself, and answers with a JSON line for each output. */
  | { upload: (input: Input, call: Call, emit: (output: Output) => void) => Promise<void> };

export type Route<Input = unknown, Output = unknown> = Declaration<Input, Output> & RouteHandler<Input, Output>;

/** Checks a handler against its schemas. */
export function route<Input, Output>(declared: Route<Input, Output>): Route {
  return declared as Route;
}

/** A route that answers with a file. What fails before the first chunk is an ordinary error. */
export function download<Input>({
  chunks,
  ...declared
}: Omit<Declaration<Input, Download>, 'output' | 'bounded'> & {
  mediaType: string;
  chunks: (input: Input, call: Call) => Chunks;
}): Route {
  return route({
    ...declared,
    output: z.instanceof(Download),
    handle: (input, call) => new Download(declared.mediaType, chunks(input, call)),
  });
}

export function parseInput<Input>(schema: z.ZodType<Input>, input: unknown): Input {
  const parsed = schema.safeParse(input, { reportInput: true });
  if (!parsed.success)
    throw new NodeError(
      'bad-request',
      describeFault(parsed.error, (name) => name),
    );
  return parsed.data;
}
