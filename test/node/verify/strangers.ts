import { homeOf, pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { type Method, Rpc, type SwarmShape } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { type SimOptions, SimSwarm } from '../../sim/swarm.js';
import { publish, randomPages } from '../../support/corpus.js';

export const PAGES = randomPages(seededRandom(1), 70);

type Tampering = (answer: Uint8Array, request: Uint8Array) => Uint8Array;

export const idOf = (node: Node) => node.swarm.self;

/** Members that can be made to lie, and a client, which must ask them for everything. */
export async function swarmOfStrangers(shape: Partial<SwarmShape>, members = 3, options: SimOptions = {}) {
  const tampering = new Map<string, Tampering>();
  const swarm = await SimSwarm.of(members, {
    ...options,
    settings: { shape },
    world: (world) => {
      const { transport } = world;
      const serve: typeof transport.serve = (handler) =>
        transport.serve(async (from, request) => {
          const answer = await handler(from, request);
          return tampering.get(transport.self)?.(answer, request) ?? answer;
        });
      return { ...world, transport: Object.create(transport, { serve: { value: serve } }) };
    },
  });
  await swarm.run(publish(swarm.nodes[0], PAGES));
  const asker = await swarm.add({ role: 'client' });
  await swarm.settle();
  const { health } = asker.swarm.rpc;
  return {
    swarm,
    asker,
    health,
    members: swarm.nodes.slice(0, members),
    search: (query: string, more: Partial<SearchRequest> = {}) => swarm.run(asker.searcher.search({ query, ...more })),
    holderOf: (url: string) => swarm.nodes.find((member) => member.holdings.whole.has(homeOf(pageId(url))))!,
    /** Has the asker turn to this node first, wherever it can. */
    prefer(node: Node) {
      health.penalty = (peer) => Number(peer !== idOf(node));
    },
    garble: (node: Node, change: Tampering) => tampering.set(idOf(node), change),
    /** Changes a node's answers to one method. */
    tamper: <Request, Response>(
      node: Node,
      method: Method<Request, Response>,
      change: (answer: Response, request: Request) => Response,
    ) => {
      tampering.set(idOf(node), (answer, request) => {
        if (request[0] !== method.id || answer[0] !== 0) return answer;
        const changed = change(method.response.decode(answer.subarray(1)), method.request.decode(request.subarray(5)));
        return Buffer.concat([Uint8Array.of(0), method.response.encode(changed)]);
      });
    },
    /** Makes every member honest again, and has the asker forget. */
    reset() {
      tampering.clear();
      for (const node of swarm.nodes) health.clearDistrust(idOf(node));
    },
    /** A peer that is no member, and sends what it likes. */
    outsider: (name: string) => {
      const transport = swarm.network.join(name);
      return { transport, rpc: new Rpc(transport, swarm.clock, asker.swarm.manifest.id, () => {}) };
    },
  };
}
