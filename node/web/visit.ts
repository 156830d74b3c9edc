import type { HttpBindings } from '@hono/node-server';
import type { Context, Hono } from 'hono';
import type { SearchBound } from '../api/search-bound.js';
import type { Node } from '../assembly/node.js';
import type { PageHistory } from './history.js';
import type { Session } from './sessions.js';

/** Who asks for a page: a browser that is signed in, a program with the token, or anyone. */
export interface Viewer {
  operator: boolean;
  session?: Session;
}

interface Environment {
  Bindings: HttpBindings & { hasToken: boolean };
  Variables: { viewer: Viewer };
}

export type Pages = Hono<Environment>;
export type Visit = Context<Environment>;

export interface PagesContext {
  node: Node;
  bound: SearchBound;
  history: PageHistory;
  token: string;
}

/** Whether the browser says that a page of another origin, even another port's, led to this request. */
export function isFromElsewhere(c: Visit): boolean {
  return c.req.header('sec-fetch-site')?.endsWith('-site') === true;
}

/** The node speaks plain HTTP, so only a proxy in front of it can know better. */
export function isEncrypted(c: Visit): boolean {
  return c.req.header('x-forwarded-proto') === 'https';
}
