import type { Method } from '../model/method.js';
import { Empty } from '../wire/swarm.js';

/** Asks a member to open a new connection to the asker's announced addresses. It refuses with `failed` if it cannot. */
export const DIAL_BACK: Method<Empty, Empty> = { id: 19, request: Empty, response: Empty };
