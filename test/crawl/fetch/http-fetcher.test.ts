import { execFileSync, spawnSync } from 'node:child_process';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import type { FetchOutcome, FetchRequest } from '../../../crawl/mod.js';
import { listen, loopbackFetcher, serve } from './loopback.js';

const TEXT = Array.from({ length: 5000 }, (_, i) => `word${i}`).join(' ');
const HTML = { 'content-type': 'text/html' };
const textOf = (outcome: FetchOutcome) =>
  outcome.kind === 'response' ? Buffer.from(outcome.body).toString() : outcome;
const because = (kind: string, reason: RegExp) => ({ kind, reason: expect.stringMatching(reason) });

async function fetchOf(headers: OutgoingHttpHeaders, body: Buffer | string, request: Partial<FetchRequest> = {}) {
  const { origin } = await serve((_, response) => response.writeHead(200, { ...HTML, ...headers }).end(body));
  return loopbackFetcher().fetch({ url: origin, trust: 'own', ...request });
}

async function fetchRaw(bytes: string | Buffer) {
  const { origin } = await serve((request) => request.socket.end(bytes));
  return loopbackFetcher().fetch({ url: `${origin}/a/b`, trust: 'own' });
}

describe('requests', () => {
  test('name the crawler and carry the given headers', async () => {
    const { origin, requests } = await serve((_, response) => response.writeHead(304).end());
    const request = { url: `${origin}/a?b`, trust: 'own', headers: { 'if-none-match': '"1"' } } as const;
    expect(await loopbackFetcher().fetch(request)).toMatchObject({ status: 304 });
    await loopbackFetcher({ contact: 'zoë@site.test\r\nx: y' }).fetch(request);
    expect(requests[0]).toMatchObject({ url: '/a?b', headers: { 'if-none-match': '"1"' } });
    expect(requests.map(({ headers }) => headers['user-agent'])).toEqual([
      'rookery/1.2.3',
      'rookery/1.2.3 (+zo%C3%AB@site.test%0D%0Ax: y)',
    ]);
  });

  test('share a connection, error pages included, even with no pause between them', async () => {
    const { origin, sockets } = await serve(({ url }, response) => response.writeHead(Number(url!.slice(1))).end('x'));
    const fetcher = loopbackFetcher();
    for (const status of [200, 404, 301, 200, 200]) {
      const outcome = await fetcher.fetch({ url: `${origin}/${status}`, trust: 'own' });
      expect([outcome, textOf(outcome)]).toMatchObject([{ status }, status === 200 ? 'x' : '']);
    }
    expect(sockets).toHaveLength(1);
  });

  test("send credentials to their origin alone, and never for another member's job", async () => {
    const { port, requests } = await serve((_, response) => response.end('x'));
    const [inside, outside] = [`http://wiki.test:${port}/`, `http://other.test:${port}/`];
    const fetcher = loopbackFetcher({ credentials: { [inside]: 'Bearer k' } });
    expect(await fetcher.fetch({ url: inside, trust: 'own' })).toMatchObject({ private: true });
    expect(await fetcher.fetch({ url: outside, trust: 'own' })).toMatchObject({ private: false });
    expect(await fetcher.fetch({ url: inside, trust: 'peer' })).toMatchObject({ kind: 'refused' });
    expect(await fetcher.fetch({ url: outside.replace('//', '//u:p%40@'), trust: 'typed' })).toMatchObject({
      private: true,
    });
    expect(await fetcher.resolve(inside)).toMatchObject({ shareable: false });
    expect(requests.map(({ headers }) => headers.authorization)).toEqual([
      'Bearer k',
      undefined,
      `Basic ${btoa('u:p@')}`,
    ]);
  });

  test('go on to the next address when one takes no connection', async () => {
    const { port } = await serve((_, response) => response.end('x'));
    const fetcher = loopbackFetcher({ lookup: () => Promise.resolve(['127.0.0.2', '127.0.0.1']) });
    expect(textOf(await fetcher.fetch({ url: `http://two.test:${port}/`, trust: 'own' }))).toBe('x');
  });

  test('fail with the cause when a name does not resolve, or never answers', async () => {
    const request = { url: 'http://gone.test/', trust: 'own' } as const;
    const missing = loopbackFetcher({ lookup: () => Promise.reject(new Error('ENOTFOUND')) });
    const silent = loopbackFetcher({ lookup: () => new Promise(() => {}), timeoutMs: 20 });
    expect(await missing.fetch(request)).toEqual(because('failed', /gone.test did not resolve \(ENOTFOUND/));
    expect(await silent.fetch(request)).toEqual(because('failed', /timed out/));
    expect(await silent.resolve(request.url)).toEqual(because('failed', /timed out/));
  });

  test.each([
    [{ allowNet: ['lan'] }, /not an address range/],
    [{ proxy: 'socks5://127.0.0.1' }, /proxy must be/],
    [{ ca: 'not a certificate' }, /no PEM certificate/],
    [{ credentials: { 'wiki.test': 'x' } }, /for an origin/],
  ])('are not made with the options %j', (options, message) => expect(() => loopbackFetcher(options)).toThrow(message));
});

describe('responses', () => {
  test.each([
    ['gzip', gzipSync(TEXT)],
    ['br', brotliCompressSync(TEXT)],
    ['deflate', deflateSync(TEXT)],
    ['deflate', deflateRawSync(TEXT)],
    ['gzip, br', brotliCompressSync(gzipSync(TEXT))],
  ])('in %s are decoded, and fail if the stream stops halfway', async (coding, body) => {
    const headers = { 'content-encoding': coding };
    expect(textOf(await fetchOf(headers, body))).toBe(TEXT);
    expect(await fetchOf(headers, body.subarray(0, body.length >> 1))).toEqual(because('failed', /cut off/));
  });

  test.each([
    'Content-Length: 100\r\n\r\nhalf',
    'Connection: close\r\nContent-Length: 100\r\n\r\nhalf',
    'Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n',
    'Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n9\r\nhalf',
  ])('fail when cut off: %j', async (rest) => {
    expect(await fetchRaw(`HTTP/1.1 200 OK\r\n${rest}`)).toEqual(because('failed', /cut off/));
  });

  test('may end with the connection, follow a 103, and have large or repeated headers', async () => {
    const head = `HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.0 200 OK\r\nX-Big: ${'a'.repeat(20_000)}\r\nA: 1\r\nA: 2`;
    const outcome = await fetchRaw(`${head}\r\n\r\nwhole`);
    expect([outcome, textOf(outcome)]).toMatchObject([{ status: 200, headers: { a: '1\n2' } }, 'whole']);
  });

  test.each([1, 7, 1000])('may follow an unasked 100 Continue, in pieces of %i bytes', async (size) => {
    const body = 'HTTP/1.1 100 Continue\r\n\r\n';
    const interim = `${body}HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 100\r\nA: 1\r\n\r\n`;
    const bytes = `${interim}HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    const server = createTcpServer((socket) => {
      const answer = async () => {
        for (let at = 0; at < bytes.length; at += size) {
          socket.write(bytes.slice(at, at + size));
          await delay(0);
        }
      };
      socket.setNoDelay().on('data', () => void answer());
    });
    const { origin, sockets } = await listen(server as Server);
    const fetcher = loopbackFetcher();
    for (let i = 0; i < 2; i++) expect(textOf(await fetcher.fetch({ url: origin, trust: 'own' }))).toBe(body);
    expect(sockets).toHaveLength(1);
  });

  test.each(['', 'not http\r\n\r\n', 'HTTP/1.1 101 Switching\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n'])(
    'that are not HTTP fail: %j',
    async (bytes) => expect(await fetchRaw(bytes)).toMatchObject({ kind: 'failed' }),
  );

  test('that redirect give an absolute target, with raw UTF-8 escaped once', async () => {
    const outcome = await fetchRaw('HTTP/1.1 301 Moved\r\nLocation: ../Čačak\r\nContent-Length: 0\r\n\r\n');
    expect(outcome).toMatchObject({ status: 301, location: expect.stringMatching(/^http:.*\d\/%c4%8ca%c4%8dak$/i) });
  });

  test('of a type or coding that is not read are skipped', async () => {
    const image = { 'content-type': 'image/png' };
    expect(await fetchOf(image, 'x')).toEqual(because('skipped', /image\/png/));
    expect(textOf(await fetchOf(image, 'x', { anyType: true }))).toBe('x');
    expect(await fetchOf({ 'content-encoding': 'zstd' }, 'x')).toEqual(because('skipped', /zstd/));
    expect(textOf(await fetchOf({ 'content-encoding': 'none' }, 'x'))).toBe('x');
  });

  test.each([40, 2000])('that unpack past the limit, to %i MiB, are skipped', async (size) => {
    const bomb = Buffer.concat(Array(size).fill(gzipSync(Buffer.alloc(2 ** 20, 'a'))));
    expect(await fetchOf({ 'content-encoding': 'gzip' }, bomb)).toEqual(because('skipped', /limit of 10 MiB/));
  });

  test('are truncated on request, whether plain or compressed', async () => {
    const request = { maxBytes: 1000, truncate: true };
    expect(textOf(await fetchOf({}, TEXT, request))).toBe(TEXT.slice(0, 1000));
    expect(textOf(await fetchOf({ 'content-encoding': 'gzip' }, gzipSync(TEXT), request))).toBe(TEXT.slice(0, 1000));
    expect(textOf(await fetchOf({}, TEXT, { maxBytes: TEXT.length }))).toBe(TEXT);
  });

  test.each([
    [200, because('skipped', /limit/)],
    [404, { status: 404 }],
  ])('with status %i and no end are dropped', async (status, outcome) => {
    const { origin, sockets } = await serve((_, response) => {
      const pour = () => response.write(Buffer.alloc(2 ** 17, 'a'));
      response.writeHead(status, HTML).on('drain', pour);
      pour();
    });
    expect(await loopbackFetcher().fetch({ url: origin, trust: 'own' })).toMatchObject(outcome);
    await vi.waitFor(() => expect(sockets[0].destroyed).toBe(true), 30_000);
  });

  test('that drip time out', async () => {
    const { origin } = await serve((_, response) => {
      const timer = setInterval(() => response.write('a'), 20);
      response.on('close', () => clearInterval(timer));
    });
    const outcome = await loopbackFetcher({ timeoutMs: 400 }).fetch({ url: origin, trust: 'own' });
    expect(outcome).toEqual(because('failed', /timed out after 0.4 s/));
  });

  test('that stall hold no other back, and end on a signal or on close', async () => {
    const stalled = await serve(() => {});
    const quick = await serve((_, response) => response.end('x'));
    const fetcher = loopbackFetcher();
    const controller = new AbortController();
    const first = fetcher.fetch({ url: stalled.origin, trust: 'own', signal: controller.signal });
    const second = fetcher.fetch({ url: stalled.origin, trust: 'own' });
    expect(textOf(await fetcher.fetch({ url: quick.origin, trust: 'own' }))).toBe('x');
    controller.abort();
    expect(await first).toEqual(because('failed', /cancelled/));
    await fetcher.close();
    expect(await second).toEqual(because('failed', /cancelled/));
  });
});

async function serveProxy(status = 200) {
  const tunnels: IncomingMessage[] = [];
  const server = createServer((_, response) => response.writeHead(status === 407 ? 407 : 200).end('forwarded')).on(
    'connect',
    (request: IncomingMessage, socket) => {
      tunnels.push(request);
      socket.on('error', () => {}).write(`HTTP/1.1 ${status} X\r\n\r\n`);
      if (status !== 200) return;
      const far = connect(Number(request.url!.split(':')[1]), '127.0.0.1').on('error', () => {});
      socket.pipe(far).pipe(socket);
    },
  );
  return { ...(await listen(server)), tunnels };
}

describe('a proxy', () => {
  test('is asked for an http URL in absolute form, with each password in its own header', async () => {
    const { origin, tunnels, requests } = await serveProxy(403);
    const proxy = origin.replace('//', '//u:p@');
    const request = { url: 'http://me:pw@site.test/a?b', trust: 'own' } as const;
    expect(await loopbackFetcher({ proxy }).fetch(request)).toMatchObject({ status: 200, private: true });
    expect(await loopbackFetcher({ proxy, allowNet: [] }).fetch(request)).toMatchObject({ kind: 'refused' });
    const headers = {
      host: 'site.test',
      authorization: `Basic ${btoa('me:pw')}`,
      'proxy-authorization': `Basic ${btoa('u:p')}`,
    };
    expect([tunnels, requests]).toMatchObject([[], [{ url: 'http://site.test/a?b', headers }]]);
  });

  test("that allows no tunnel is not given the name from another member's job", async () => {
    const { origin, requests, port } = await serveProxy(403);
    const fetcher = loopbackFetcher({ proxy: origin });
    const named = await fetcher.fetch({ url: `http://site.test:${port}/`, trust: 'peer' });
    expect([named, requests]).toEqual([because('refused', /no tunnel/), []]);
    expect(textOf(await fetcher.fetch({ url: origin, trust: 'peer' }))).toBe('forwarded');
  });

  test("tunnels to the checked address for another member's job, and to none that the guard refuses", async () => {
    const site = await serve((_, response) => response.end('x'));
    const { origin, tunnels } = await serveProxy();
    const proxy = origin.replace('//', '//u:p@');
    const request = { url: `http://site.test:${site.port}/`, trust: 'peer' } as const;
    expect(textOf(await loopbackFetcher({ proxy }).fetch(request))).toBe('x');
    expect(await loopbackFetcher({ proxy, allowNet: [] }).fetch(request)).toMatchObject({ kind: 'refused' });
    expect(tunnels.map(({ url, headers }) => [url, headers['proxy-authorization']])).toEqual([
      [`127.0.0.1:${site.port}`, `Basic ${btoa('u:p')}`],
    ]);
    expect(site.requests[0].headers.host).toBe(`site.test:${site.port}`);
    expect(site.requests[0].headers['proxy-authorization']).toBeUndefined();
  });

  test('that says no is named as the cause', async () => {
    const { origin } = await serveProxy(407);
    const outcome = await loopbackFetcher({ proxy: origin }).fetch({ url: origin, trust: 'own' });
    expect(outcome).toEqual(because('failed', /proxy.*407/));
  });
});

test.skipIf(spawnSync('openssl', ['version']).status !== 0)('TLS checks the issuer and the name', async () => {
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=wiki.test ' +
    '-addext subjectAltName=DNS:wiki.test';
  const pem = execFileSync('openssl', command.split(' '), { stdio: 'pipe', encoding: 'utf8' });
  const ca = pem.slice(pem.indexOf('-----BEGIN CERTIFICATE'));
  const { port } = await listen(createTlsServer({ key: pem, cert: ca }, (_, response) => response.end('x')));
  const at = (host: string) => ({ url: `https://${host}:${port}/`, trust: 'own' }) as const;
  expect(await loopbackFetcher().fetch(at('wiki.test'))).toEqual(because('failed', /certificate/));
  for (const proxy of [undefined, (await serveProxy()).origin]) {
    const fetcher = loopbackFetcher({ ca, proxy });
    expect(textOf(await fetcher.fetch(at('wiki.test')))).toBe('x');
    expect(await fetcher.fetch(at('other.test'))).toEqual(because('failed', /certificate/));
    expect(await fetcher.fetch(at('127.0.0.1'))).toEqual(because('failed', /certificate/));
  }
});
