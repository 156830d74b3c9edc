import type { Route } from '../route.js';
import { CRAWLING_ROUTES } from './crawling.js';
import { EXCHANGE_ROUTES } from './exchange.js';
import { MEMBERSHIP_ROUTES } from './membership.js';
import { SEARCH_ROUTES } from './search.js';
import { STATUS_ROUTES } from './status.js';
import { STORAGE_ROUTES } from './storage.js';
import { TRUST_ROUTES } from './trust.js';

export const ROUTES: Route[] = [
  ...SEARCH_ROUTES,
  ...STATUS_ROUTES,
  ...CRAWLING_ROUTES,
  ...EXCHANGE_ROUTES,
  ...MEMBERSHIP_ROUTES,
  ...STORAGE_ROUTES,
  ...TRUST_ROUTES,
];
