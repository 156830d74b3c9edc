import type { HttpBindings } from '@hono/node-server';
import type { Context, Hono } from 'hono';
import { clientGone } from '../api/client-gone.js';
import type { Asker } from '../search/searcher.js';
import type { Session } from './sessions.js';

/** The viewer of a page is the operator if it is a signed-in browser, which has a session, or sends the token. */
export interface Viewer {
  operator: boolean;
  session?: Session;
  /** The name under which the page's script keeps the session's key. It is set if the browser has the cookie. */
  keyName?: string;
  /** The node's data folder, which commands need. It is kept from visitors who may be on another machine. */
  folder?: string;
}

interface WebEnvironment {
  Bindings: HttpBindings & { hasToken: boolean };
  /** `form` is the body of a POST, which is read only if the request has a session's cookie. */
  Variables: { viewer: Viewer; form?: FormFields };
}

export type FormFields = Record<string, string | undefined>;
export type WebApp = Hono<WebEnvironment>;
export type WebContext = Context<WebEnvironment>;

export function askerOf(c: WebContext): Asker {
  return { private: c.var.viewer.operator, signal: clientGone(c.env.outgoing) };
}

/** Whether the browser says that a page of another origin, even another port's, led to this request. */
export function isFromElsewhere(c: WebContext): boolean {
  return c.req.header('sec-fetch-site')?.endsWith('-site') === true;
}

/** Whether the browser loads this ahead of time, in case its user goes there. */
export function isPrefetch(c: WebContext): boolean {
  return /prefetch/.test(c.req.header('sec-purpose') ?? c.req.header('purpose') ?? '');
}

/** The node speaks plain HTTP, so only a proxy in front of it can say that the browser used TLS. */
export function isEncrypted(c: WebContext): boolean {
  return c.req.header('x-forwarded-proto') === 'https';
}

export function isProxied(c: WebContext): boolean {
  return Object.keys(c.req.header()).some((name) => /^(?:forwarded|via|x-forwarded-.*|x-real-ip)$/.test(name));
}

/** Trims the values of a form's fields, and drops the fields that were left empty. */
export function filledFields(fields: Iterable<[string, string]>): FormFields {
  const trimmed = [...fields].map(([name, value]) => [name, value.trim()] as const);
  return Object.fromEntries(trimmed.filter(([, value]) => value !== ''));
}
