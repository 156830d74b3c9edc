import type { Route } from '../route.js';

export const STORAGE_ROUTES: Route[] = [];
