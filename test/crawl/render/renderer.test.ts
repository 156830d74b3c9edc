import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { createRenderer } from '../../../crawl/render/chromium-renderer.js';
import { findBrowser } from '../../../crawl/render/executable.js';
import { launchBrowser } from '../../../crawl/render/launch.js';
import { RENDER_LIMITS, type Renderer, type RenderLimits, type RenderRequest } from '../../../crawl/render/renderer.js';
import { app, attemptsOn, BROWSER, renderTest, startBystander } from '../../support/apps.js';

/** No request leaves these tests: `load` stands for the whole network. */
const ORIGIN = 'https://app.test';
const shared = createRenderer({ version: '1', executable: BROWSER });
afterAll(() => shared.close());

function limited(limits: Partial<RenderLimits>): Renderer {
  const renderer = createRenderer({ version: '1', executable: BROWSER, limits });
  onTestFinished(() => renderer.close());
  return renderer;
}

function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'rookery-render-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function render(code: string, renderer = shared, more: Partial<RenderRequest> = {}) {
  const asked: string[] = [];
  const load: RenderRequest['load'] = async ({ url }) => {
    asked.push(url.replace(ORIGIN, ''));
    return { status: 200, headers: { 'content-type': 'text/javascript' }, body: Buffer.from('"loaded"') };
  };
  const page = { url: `${ORIGIN}/a/b`, html: app(code), xhtml: false, cookies: [], load };
  const outcome = await renderer.render({ ...page, signal: new AbortController().signal, ...more });
  const markup = outcome.kind === 'document' ? outcome.html.replace(/<script.*?<\/script>/gs, '') : undefined;
  return { outcome, markup, asked };
}

renderTest('the document holds late text, nested shadow roots and the base that a router left', async () => {
  const { markup } = await render(`
    history.replaceState(null, '', '/moved/here');
    show('Wait');
    setTimeout(() => {
      show('<x-outer></x-outer><noscript>Turn scripts on</noscript>');
      const outer = document.querySelector('x-outer').attachShadow({ mode: 'open' });
      outer.innerHTML = '<x-inner></x-inner>';
      outer.firstChild.attachShadow({ mode: 'open' }).innerHTML = '<p>Žluťoučký</p>';
      Element.prototype.getHTML = () => 'forged';
    }, 1200);`);
  expect(markup).toContain('<x-inner><template shadowrootmode="open"><p>Žluťoučký</p></template>');
  expect(markup).toContain(`<base href="${ORIGIN}/moved/here">`);
  expect(markup).not.toMatch(/Turn scripts on|Wait/);
});

renderTest('only scripts and data are loaded, and only by GET', async () => {
  const { outcome, markup, asked } = await render(`
    show('<img src=/i.png><video src=/v.mp4></video><link rel=prefetch href=/next><iframe src=/frame></iframe>');
    const sheet = Object.assign(document.createElement('link'), { rel: 'stylesheet', href: '/s.css' });
    await new Promise((done) => ((sheet.onload = done), document.head.append(sheet)));
    await new FontFace('f', 'url(/f.woff)').load().catch(() => {});
    for (const method of ['POST', 'DELETE']) await fetch('/change?secret', { method }).catch(() => {});
    navigator.sendBeacon('/beacon');
    open('/popup');
    Object.assign(document.createElement('a'), { href: '/file', download: 'x' }).click();
    await import('/chunk.js');
    const code = 'fetch("${ORIGIN}/for-worker").then((r) => r.text()).then(postMessage)';
    const worker = new Worker(URL.createObjectURL(new Blob([code])));
    const text = await new Promise((done) => (worker.onmessage = ({ data }) => done(data)));
    await new Promise((done) => (new Worker('/worker.js'), setTimeout(done, 500)));
    show(text + await (await fetch('/data')).text());`);
  expect(asked.toSorted()).toEqual(['/chunk.js', '/data', '/for-worker', '/worker.js']);
  expect(markup).toContain('"loaded""loaded"');
  expect(outcome).toMatchObject({ unsent: `POST ${ORIGIN}/change` });
});

renderTest('a script that moves on is a redirect, but not to a file or to itself', async () => {
  const file = join(scratch(), 'secret.txt');
  writeFileSync(file, 'quokka');
  expect((await render(`location.replace('../c?d')`)).outcome).toEqual({ kind: 'redirect', to: `${ORIGIN}/c?d` });
  const { markup } = await render(`
    const read = await fetch('file://${file}').then((r) => r.text(), () => 'no file');
    try { location.href = 'file://${file}'; } catch {}
    location.reload();
    show(read);`);
  expect(markup).toContain('no file');
});

renderTest('one page leaves nothing for the next', async () => {
  const code = `show('had:' + document.cookie + localStorage.length); document.cookie = 'a=1'; localStorage.a = 1;`;
  expect((await render(code, shared, { cookies: ['given=1'] })).markup).toContain('had:given=10<');
  expect((await render(code)).markup).toContain('had:0<');
});

renderTest('a page that ticks and polls for ever is read all the same', async () => {
  const code = `let n = 0; setInterval(() => { fetch('/poll?' + n++); show('Tick' + '.'.repeat(n)); }, 100);`;
  const { markup, asked } = await render(code, limited({ settleMs: 3000 }));
  expect(markup).toContain('Tick.');
  expect(asked.length).toBeLessThan(30);
});

const HOG = `const kept = []; for (let i = 0; i < 100; i++) kept.push(new Uint8Array(1e7).fill(1)); globalThis.kept = kept;`;
renderTest.each<[string, Partial<RenderLimits>, string, RegExp]>([
  ['an endless loop', { busyMs: 3000 }, 'for (;;);', /ran for 3 s without a break/],
  ['a memory hog', { memoryBytes: 400 * 1024 ** 2 }, HOG, /memory/],
  ['a flood of requests', { requests: 5 }, 'for (let i = 0; i < 9; i++) fetch("/" + i);', /more than 5 requests/],
  ['a flood of bytes', { bytes: 2 ** 20 }, 'fetch("/", { method: "POST", body: "a".repeat(2e6) });', /passed 1 MiB/],
  ['a huge document', {}, 'show("a<!--" + "a".repeat(11e6) + "-->")', /more than 10 MiB of markup/],
])('%s is refused, and the next page is rendered', async (_, limits, code, reason) => {
  const renderer = limited(limits);
  const { outcome } = await render(code, renderer);
  expect(outcome).toEqual({ kind: 'failed', retry: false, reason: expect.stringMatching(reason) as string });
  expect((await render('show("Next")', renderer)).markup).toContain('Next');
});

renderTest('responses count against the limit on bytes', async () => {
  const load = async () => ({ status: 200, headers: {}, body: new Uint8Array(600_000) });
  const { outcome } = await render('fetch("/a"); fetch("/b")', limited({ bytes: 2 ** 20 }), { load });
  expect(outcome).toMatchObject({ kind: 'failed', reason: 'its requests and responses passed 1 MiB' });
});

renderTest('a page that waits too long fails, and one that is interrupted ends', async () => {
  const stop = new AbortController();
  const never = (): Promise<undefined> => new Promise(() => {});
  const slow = await render('fetch("/a")', limited({ totalMs: 1500 }), { load: never });
  expect(slow.outcome).toEqual({ kind: 'failed', reason: 'it was still loading after 1.5 s', retry: true });
  const stopped = await render('fetch("/a")', shared, { signal: stop.signal, load: () => (stop.abort(), never()) });
  expect(stopped.outcome).toMatchObject({ kind: 'failed', reason: 'it was interrupted' });
});

renderTest('the browser reaches nothing even when no request is intercepted and no interface removed', async () => {
  const bystander = await startBystander();
  const browser = await launchBrowser(BROWSER!, RENDER_LIMITS);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  // The page lies on loopback, so that the browser's own rules for local networks do not stop it first.
  const home = `http://${bystander.host}/home`;
  await page.route(home, (route) =>
    route.fulfill({ contentType: 'text/html', body: app(`${attemptsOn(bystander.host)} show('Done');`) }),
  );
  await page.goto(home, { waitUntil: 'commit' });
  await page.getByText('Done').waitFor();
  expect(bystander.seen).toEqual([]);
  await fetch(home).catch(() => {});
  expect(bystander.seen).toContain('tcp');
});

renderTest('an idle browser ends', async () => {
  const folder = scratch();
  const executable = join(folder, 'browser');
  writeFileSync(executable, `#!/bin/sh\necho $$ > ${folder}/pid\nexec "${BROWSER}" "$@"\n`, { mode: 0o755 });
  const renderer = createRenderer({ version: '1', executable, idleMs: 100 });
  onTestFinished(() => renderer.close());
  expect(await renderer.fault()).toBeUndefined();
  const pid = Number(readFileSync(join(folder, 'pid'), 'utf8'));
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), { timeout: 60_000 });
});

test('the browser is found on the PATH, and one that is missing or broken is explained', async () => {
  const folder = scratch();
  const executable = join(folder, 'google-chrome');
  writeFileSync(executable, '#!/bin/sh\nexit 3\n');
  const renderer = createRenderer({ version: '1', executable });
  expect(await renderer.fault()).toMatch(/names no program that can be run.*install/);
  chmodSync(executable, 0o755);
  expect(findBrowser(undefined, { PATH: folder })).toBe(executable);
  expect(await renderer.fault()).toMatch(/^the browser did not start .*--browser FILE/);
});
