// A preload for `node --import`. The fixtures were written with addresses in 127.0.77.0/24, where nothing runs any
// longer. A connection to one of them goes to the port that FIXTURE_PORTS gives for it, or else is refused unsent.
import { Socket } from 'node:net';

const ports = JSON.parse(process.env.FIXTURE_PORTS ?? '{}');
const connect = Reflect.get(Socket.prototype, 'connect');

Socket.prototype.connect = function (...args) {
  // `net.connect` passes its options and its callback in one array.
  const [options, listener] = args.flat();
  if (!options?.host?.startsWith('127.0.77.')) return Reflect.apply(connect, this, args);
  const port = ports[options.host];
  if (port !== undefined) return Reflect.apply(connect, this, [{ ...options, host: '127.0.0.1', port }, listener]);
  const refusal = Object.assign(new Error(`connect ECONNREFUSED ${options.host}`), { code: 'ECONNREFUSED' });
  setImmediate(() => this.destroy(refusal));
  return this;
};
