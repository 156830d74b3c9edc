import { z } from 'zod';
import { invitation } from '../../swarm/invite.js';
import { type Route, route } from '../route.js';
import { NOTHING } from '../values.js';

export const MEMBERSHIP_ROUTES: Route[] = [
  route({
    method: 'GET',
    path: '/invite',
    summary: 'Gives the line with which another node joins this swarm',
    access: 'operator',
    input: NOTHING,
    output: z.object({ invite: z.string(), hint: z.string().optional() }),
    handle: (_, { node }) => invitation(node.core),
  }),
];
