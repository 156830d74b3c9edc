// Serves each site of a set at the root of its own loopback address.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { bindOrigins, linkSyntax } from './links.mjs';
import { DEFAULT_PORT, isPage, originOf, selectSites, servedFiles } from './sites.mjs';

const TYPES = {
  '.html': 'text/html',
  '.htm': 'text/html',
  '.xhtml': 'application/xhtml+xml',
  '.txt': 'text/plain',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.xml': 'application/xml',
  '.py': 'text/x-python',
  '.md': 'text/markdown',
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.svg': 'image/svg+xml',
  '.ico': 'image/x-icon',
  '.pdf': 'application/pdf',
  '.epub': 'application/epub+zip',
  '.gz': 'application/gzip',
  '.zip': 'application/zip',
  '.woff': 'font/woff',
  '.woff2': 'font/woff2',
  '.ttf': 'font/ttf',
};

const refusal = (status, headers) => ({
  status,
  headers: { 'content-type': 'text/plain', ...headers },
  body: `${http.STATUS_CODES[status]}\n`,
});

function isFresh(headers, etag, modified) {
  const tags = headers['if-none-match']?.split(',').map((tag) => tag.trim().replace(/^W\//, ''));
  return tags
    ? tags.includes(etag) || tags.includes('*')
    : Date.parse(headers['if-modified-since']) >= Date.parse(modified);
}

/** Only names in `files` are ever opened, so no request reaches outside a site. */
function answer(request, { dir, files }, { origins, version }) {
  if (request.method !== 'GET' && request.method !== 'HEAD') return refusal(405, { allow: 'GET, HEAD' });
  const [, pathname, search] = /^([^?]*)(.*)$/s.exec(request.url);
  let file;
  try {
    file = decodeURIComponent(pathname).replace(/\/$/, '/index.html');
  } catch {
    return refusal(400);
  }
  if (!files.has(file))
    return files.has(`${file}/index.html`) ? refusal(301, { location: `${pathname}/${search}` }) : refusal(404);

  const { size, mtime } = fs.statSync(dir + file);
  const validators = {
    etag: `"${size.toString(36)}-${mtime.getTime().toString(36)}-${version}"`,
    'last-modified': mtime.toUTCString(),
  };
  if (isFresh(request.headers, validators.etag, validators['last-modified']))
    return { status: 304, headers: validators };
  const bytes = fs.readFileSync(dir + file);
  const type = TYPES[path.extname(file).toLowerCase()] ?? 'application/octet-stream';
  return {
    status: 200,
    headers: { 'content-type': type, ...validators },
    body: linkSyntax(file) ? bindOrigins(bytes, origins) : bytes,
  };
}

/**
 * Starts serving a fetched set. Port 0 picks a free port.
 * @param {string} set
 * @param {{ port?: number, only?: string[], sitesFile?: string, log?: string, onRequest?: (entry: object) => void }} [options]
 * @returns {Promise<{ sites: { name: string, origin: string, seed: string, pages: number }[], close: () => Promise<void> }>}
 */
export async function serve(set, { port = DEFAULT_PORT, only, sitesFile, log, onRequest } = {}) {
  const sites = selectSites(set, { sitesFile, only }).map((site) => ({
    ...site,
    files: new Set(servedFiles(site).map(({ file }) => file)),
  }));
  let logFile = log && fs.openSync(log, 'a');
  const servers = [];
  const web = { origins: new Map(), version: '' };

  async function close() {
    await Promise.all(servers.map((server) => new Promise((done) => server.close(done).closeAllConnections())));
    if (logFile) fs.closeSync(logFile);
    logFile = undefined;
  }

  const handler = (site) => (request, response) => {
    const time = Date.now();
    let reply;
    try {
      reply = answer(request, site, web);
    } catch (error) {
      console.error(error.message);
      reply = refusal(500);
    }
    const { status, headers, body } = reply;
    const entry = {
      time,
      origin: web.origins.get(site.name),
      path: request.url,
      status,
      userAgent: request.headers['user-agent'] ?? '',
      remotePort: request.socket.remotePort,
    };
    if (logFile) fs.writeSync(logFile, `${JSON.stringify(entry)}\n`);
    response.writeHead(status, body ? { ...headers, 'content-length': body.length } : headers).end(body);
    onRequest?.(entry);
  };

  try {
    for (const site of sites) {
      const server = http.createServer({ keepAliveTimeout: 120_000 }, handler(site));
      servers.push(server);
      await once(server.listen(port, site.address), 'listening');
      port = server.address().port;
      web.origins.set(site.name, originOf(site, port));
    }
  } catch (error) {
    await close();
    throw error;
  }
  web.version = createHash('sha256')
    .update([...web.origins.values()].join())
    .digest('hex')
    .slice(0, 8);

  const describe = ({ name, seed, files }) => ({
    name,
    origin: web.origins.get(name),
    seed: web.origins.get(name) + seed,
    pages: [...files].filter(isPage).length,
  });
  return { sites: sites.map(describe), close };
}
