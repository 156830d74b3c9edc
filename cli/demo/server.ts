import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type DemoSite, SITES } from './sites.js';

/** Matches a link within the site, `[words](/path)`, or to another site, `[words](site/path)`. */
const LINK = /\[([^\]]+)\]\((\w*)(\/[^)]*)\)/g;
const STYLE =
  ':root{color-scheme:light dark}body{max-width:38rem;margin:3rem auto;padding:0 1rem;font:1.1rem/1.6 Georgia,serif}';

export interface ServedSite {
  name: string;
  url: string;
  close(): Promise<void>;
}

/** Each site gets a port of its own, which makes it a host of its own. */
export function serveSites(): Promise<ServedSite[]> {
  const origins = new Map<string, string>();
  return Promise.all(
    Object.entries(SITES).map(async ([key, site]) => {
      const server = createServer(({ url = '' }, response) => {
        const found = Object.hasOwn(site.pages, url);
        response.writeHead(found ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' });
        response.end(found ? render(site, url, origins) : 'There is no such page.');
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      origins.set(key, origin);
      const close = async (): Promise<void> => {
        server.close().closeAllConnections();
        await once(server, 'close');
      };
      return { name: site.name, url: `${origin}/`, close };
    }),
  );
}

function render({ name, pages }: DemoSite, path: string, origins: Map<string, string>): string {
  const [title, ...paragraphs] = pages[path];
  const linked = (text: string): string =>
    text.replace(
      LINK,
      (_, words: string, site: string, to: string) => `<a href="${origins.get(site) ?? ''}${to}">${words}</a>`,
    );
  return `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>${title}</title><style>${STYLE}</style><h1>${title}</h1>
${paragraphs.map((text) => `<p>${linked(text)}</p>`).join('\n')}
${path === '/' ? '' : `<nav><a href="/">${name}</a></nav>`}`;
}
