// Uses three nodes, closes them, and prints the timers and sockets that are left.
import { setTimeout as delay } from 'node:timers/promises';
import { createTransport, generateKey } from '../../../protocol/libp2p/mod.js';

const signal = new AbortController().signal;
const relay = await createTransport({ key: await generateKey(), listen: ['/ip4/127.0.0.1/tcp/0'], relay: true });
const nodes = [relay];
for (let i = 0; i < 2; i++) nodes.push(await createTransport({ key: await generateKey(), listen: [] }));
for (const node of nodes) {
  node.serve(async (_from, request) => request);
  node.subscribe('topic', () => true);
  if (node !== relay) await node.dial(relay.addresses()[0], signal);
}
while (nodes[2].addresses().length === 0) await delay(20);
nodes[1].remember(nodes[2].self, nodes[2].addresses());
await nodes[1].request(nodes[2].self, new Uint8Array(1), signal);
await Promise.all(nodes.map((node) => node.close()));
// Node reports a closed handle until the loop has turned.
await delay(50);
await new Promise(setImmediate);
const left = process.getActiveResourcesInfo().filter((name) => /Timeout|TCP/.test(name));
console.log(JSON.stringify(left));
