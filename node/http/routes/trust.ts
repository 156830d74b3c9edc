import type { Route } from '../route.js';

export const TRUST_ROUTES: Route[] = [];
