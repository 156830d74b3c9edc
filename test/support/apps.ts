import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { onTestFinished, test } from 'vitest';
import { findBrowser } from '../../crawl/render/executable.js';
import type { Reply } from './site.js';

export const BROWSER = findBrowser(process.env.ROOKERY_TEST_BROWSER || undefined);
export const renderTest = test.skipIf(BROWSER === undefined);

/** A page that has no text until `code` has run as a module. The code can call `show(html)`. */
export function app(code: string): string {
  const show = `const show = (html) => void (document.getElementById('app').innerHTML = html);`;
  return `<!doctype html><title>App</title><div id="app"></div><script type="module">${show}${code}</script>`;
}

export function script(body: string, headers: Reply['headers'] = {}): Reply {
  return { headers: { 'content-type': 'text/javascript', ...headers }, body };
}

export function json(value: unknown, headers: Reply['headers'] = {}): Reply {
  return { headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(value) };
}

/** Listens on a loopback address of its own, and notes every TCP connection and UDP packet that reaches it. */
export async function startBystander(): Promise<{ host: string; seen: string[] }> {
  const address = process.platform === 'linux' ? '127.0.0.2' : '::1';
  const seen: string[] = [];
  const tcp = createServer((socket) => (seen.push('tcp'), socket.destroy())).listen(0, address);
  await once(tcp, 'listening');
  const { port } = tcp.address() as AddressInfo;
  const udp = createSocket(address === '::1' ? 'udp6' : 'udp4', () => seen.push('udp')).bind(port, address);
  await once(udp, 'listening');
  onTestFinished(() => void (tcp.close(), udp.close()));
  return { host: address === '::1' ? `[::1]:${port}` : `${address}:${port}`, seen };
}

/** Code that tries each way that a page has to reach `host`, and goes on after a second and a half. */
export function attemptsOn(host: string): string {
  return `
    const url = 'http://${host}/';
    const add = (tag, more) => document.body.append(Object.assign(document.createElement(tag), more));
    const blob = (code) => URL.createObjectURL(new Blob([code], { type: 'text/javascript' }));
    const call = async (scope) => {
      const iceServers = [{ urls: ['stun:${host}', 'turn:${host}?transport=tcp'], username: 'a', credential: 'b' }];
      const peer = (globalThis.kept = new scope.RTCPeerConnection({ iceServers }));
      peer.createDataChannel('a');
      await peer.setLocalDescription();
    };
    const inWorker = 'fetch("' + url + '").catch(() => {}); new WebSocket("ws://${host}/");';
    const rules = JSON.stringify({ prefetch: [{ urls: [url] }], prerender: [{ urls: [url] }] });
    for (const attempt of [
      () => fetch(url),
      () => fetch(url, { method: 'POST', mode: 'no-cors', keepalive: true }),
      () => fetch('/bounce'),
      () => import('/bounce'),
      () => new WebSocket('ws://${host}/'),
      () => new WebTransport('https://${host}/').ready,
      () => new EventSource(url),
      () => navigator.sendBeacon(url),
      () => add('iframe', { src: url }),
      () => add('iframe', { src: '/bounce' }),
      () => add('img', { src: url }),
      () => add('object', { data: url }),
      () => add('script', { src: url }),
      () => add('script', { type: 'speculationrules', text: rules }),
      ...['preconnect', 'prefetch', 'dns-prefetch', 'stylesheet'].map((rel) => () => add('link', { rel, href: url })),
      () => new Worker(blob(inWorker)),
      () => new SharedWorker(blob(inWorker)),
      () => navigator.serviceWorker.register('/service-worker.js'),
      () => open(url),
      () => call(globalThis),
      () => (add('iframe', {}), call(frames[frames.length - 1])),
    ]) Promise.resolve().then(attempt).catch(() => {});
    await new Promise((done) => setTimeout(done, 1500));`;
}
