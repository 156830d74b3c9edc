import type { Route } from '../route.js';

export const MEMBERSHIP_ROUTES: Route[] = [];
