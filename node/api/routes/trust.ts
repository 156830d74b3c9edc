import { z } from 'zod';
import { type Route, route } from '../route.js';
import { filledList, NOTHING, texts } from '../values.js';

const PEERS = z.strictObject({ peers: filledList });
const BANNED = z.object({ banned: texts });

export const TRUST_ROUTES: Route[] = [
  route({
    method: 'GET',
    path: '/banned',
    summary: 'Lists the banned peers',
    access: 'operator',
    input: NOTHING,
    output: BANNED,
    handle: (_, { node }) => ({ banned: node.bans.all() }),
  }),
  route({
    method: 'POST',
    path: '/ban',
    summary: 'Stops asking, serving and believing these peers',
    access: 'operator',
    input: PEERS,
    output: BANNED,
    async handle({ peers }, { node }) {
      await node.bans.ban(peers);
      return { banned: node.bans.all() };
    },
  }),
  route({
    method: 'POST',
    path: '/unban',
    summary: 'Lifts the ban on these peers, and forgets that they were caught',
    access: 'operator',
    input: PEERS,
    output: BANNED,
    async handle({ peers }, { node }) {
      await node.bans.unban(peers);
      return { banned: node.bans.all() };
    },
  }),
];
