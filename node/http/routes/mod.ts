import type { Route } from '../route.js';
import { CRAWLING_ROUTES } from './crawling.js';
import { EXCHANGE_ROUTES } from './exchange.js';
import { SEARCH_ROUTES } from './search.js';
import { STATUS_ROUTES } from './status.js';

export const ROUTES: Route[] = [...SEARCH_ROUTES, ...STATUS_ROUTES, ...CRAWLING_ROUTES, ...EXCHANGE_ROUTES];
