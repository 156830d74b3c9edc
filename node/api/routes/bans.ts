import { z } from 'zod';
import { route } from '../route.js';
import { nonEmptyList, strings } from '../values.js';

const PEERS = z.strictObject({ peers: nonEmptyList });
const BANNED = z.object({ banned: strings });

export const BAN_ROUTES = {
  'GET /banned': route({
    summary: 'Lists the banned peers',
    output: BANNED,
    handle: (_, { node }) => ({ banned: node.bans.all() }),
  }),
  'POST /ban': route({
    summary: 'Stops asking, serving and believing these peers',
    input: PEERS,
    output: BANNED,
    async handle({ peers }, { node }) {
      await node.bans.ban(peers);
      return { banned: node.bans.all() };
    },
  }),
  'POST /unban': route({
    summary: 'Lifts the ban on these peers, and forgets that they were caught',
    input: PEERS,
    output: BANNED,
    async handle({ peers }, { node }) {
      await node.bans.unban(peers);
      return { banned: node.bans.all() };
    },
  }),
};
