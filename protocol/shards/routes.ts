import { pack, PartitionSet, type RouteShard, type TermHomes, type TermRoutes, unpack } from '../../index/mod.js';
import type { Caller, Method, Server } from '../model/method.js';
import * as wire from '../wire/shard.js';
import { expectAnswer, translate } from './codec.js';
import { limitTerms } from './limits.js';
import { termsCodec, type TermsQuestion } from './statistics-codec.js';
import { partitionsOfTerms } from './terms.js';

const ROUTES: Method<TermsQuestion, TermRoutes> = {
  id: 27,
  request: termsCodec,
  response: translate(
    wire.RoutesResponse,
    ({ totals, routes, unreported }) => ({
      totals: pack((packer) => packer.totals(totals)),
      routes: routes.map(({ frequency, restOnly, homes, ceilings }) => ({
        frequency,
        restOnly,
        homes: homes.encode(),
        ceilings: Uint8Array.from(ceilings),
      })),
      unreported: unreported.encode(),
    }),
    (message) => ({
      totals: unpack(message.totals, (input) => input.totals()),
      routes: message.routes.map(routeFromWire),
      unreported: PartitionSet.decode(message.unreported),
    }),
  ),
};

function routeFromWire(route: wire.TermRoute): TermHomes {
  const homes = PartitionSet.decode(route.homes);
  if (homes.size !== route.ceilings.length) throw new RangeError('homes and ceilings differ in number');
  if (route.restOnly > route.frequency) throw new RangeError('more pages have a term in their rest than have it');
  return { frequency: route.frequency, restOnly: route.restOnly, homes, ceilings: Uint8Array.from(route.ceilings) };
}

export function remoteRouteShard(call: Caller): RouteShard {
  return {
    async routes(terms) {
      const answer = await call(ROUTES, { partitions: PartitionSet.NONE, terms });
      expectAnswer(answer.routes.length === terms.length, 'the wrong number of routes');
      return answer;
    },
  };
}

export function serveRoutes(server: Server, source: (termPartitions: PartitionSet) => RouteShard): void {
  server.handle(ROUTES, ({ terms }) => {
    limitTerms(terms);
    return source(partitionsOfTerms(terms)).routes(terms);
  });
}
