import type { ApiRoute } from '../route.js';
import { BAN_ROUTES } from './bans.js';
import { CLICK_ROUTES } from './clicks.js';
import { CRAWLING_ROUTES } from './crawling.js';
import { FOLDER_ROUTES } from './folders.js';
import { IMPORT_EXPORT_ROUTES } from './import-export.js';
import { MEMBERSHIP_ROUTES } from './membership.js';
import { MODEL_ROUTES } from './models.js';
import { SEARCH_ROUTES } from './search.js';
import { SITE_SEARCH_ROUTES } from './site-search.js';
import { SOURCE_ROUTES } from './sources.js';
import { STATUS_ROUTES } from './status.js';
import { STORAGE_ROUTES } from './storage.js';
import { SYNONYM_ROUTES } from './synonyms.js';

/** Each key is a method and a path under /api/v1. The server, the client and the OpenAPI document all read this. */
const TABLE = {
  ...SEARCH_ROUTES,
  ...SITE_SEARCH_ROUTES,
  ...SOURCE_ROUTES,
  ...CLICK_ROUTES,
  ...SYNONYM_ROUTES,
  ...STATUS_ROUTES,
  ...CRAWLING_ROUTES,
  ...FOLDER_ROUTES,
  ...IMPORT_EXPORT_ROUTES,
  ...MEMBERSHIP_ROUTES,
  ...STORAGE_ROUTES,
  ...BAN_ROUTES,
  ...MODEL_ROUTES,
} satisfies Record<`${'GET' | 'POST'} /${string}`, ApiRoute>;

export type RouteTable = typeof TABLE;
export type ListedRoute = ApiRoute & { method: 'GET' | 'POST'; path: string };

export const ROUTES: ListedRoute[] = Object.entries(TABLE).map(([key, route]) => {
  const [method, path] = key.split(' ') as [ListedRoute['method'], string];
  return { method, path, ...route };
});
