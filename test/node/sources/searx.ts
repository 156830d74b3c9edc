import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

/** Debian's python3-searx is installed for this interpreter, which need not be the first in PATH. */
const PYTHON = '/usr/bin/python3';
const SHARED_FILES = '/usr/share/python3-searx';
const SERVER = `
from werkzeug.serving import make_server
from searx.webapp import app
server = make_server("127.0.0.1", 0, app, threaded=True)
print(server.port, flush=True)
server.serve_forever()`;

export function hasSearx(): Promise<boolean> {
  const lookUp = 'import importlib.util, sys; sys.exit(importlib.util.find_spec("searx") is None)';
  return promisify(execFile)(PYTHON, ['-c', lookUp]).then(
    () => true,
    () => false,
  );
}

/** Runs the real searx on loopback until the test ends. Its only engine is the YaCy API at `upstream`. */
export async function startSearx(upstream: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'rookery-searx-'));
  const settings = {
    general: { debug: false, instance_name: 'Village Search' },
    search: { safe_search: 0, autocomplete: '', default_lang: 'all', ban_time_on_fail: 5, max_ban_time_on_fail: 5 },
    server: { secret_key: 'for a test', base_url: false, image_proxy: false, method: 'GET', default_http_headers: {} },
    ui: {
      static_path: `${SHARED_FILES}/static`,
      templates_path: `${SHARED_FILES}/templates`,
      default_theme: 'oscar',
      default_locale: '',
    },
    outgoing: { request_timeout: 9, useragent_suffix: '', pool_connections: 4, pool_maxsize: 4 },
    engines: [{ name: 'yacy', engine: 'yacy', shortcut: 'y', base_url: upstream, enable_http: true }],
    locales: { en: 'English' },
    doi_resolvers: { none: upstream },
    default_doi_resolver: 'none',
  };
  await writeFile(join(folder, 'settings.yml'), JSON.stringify(settings));
  const env = { PATH: process.env.PATH, SEARX_SETTINGS_PATH: join(folder, 'settings.yml') };
  const server = spawn(PYTHON, ['-c', SERVER], { env });
  let errors = '';
  server.stderr.on('data', (chunk) => (errors += chunk));
  const closed = once(server, 'close');
  onTestFinished(async () => {
    server.kill();
    await closed;
    await rm(folder, { recursive: true });
  });
  const failed = closed.then(() => Promise.reject(new Error(`searx ended: ${errors}`)));
  const [port] = await Promise.race([once(server.stdout, 'data'), failed]);
  return `http://127.0.0.1:${String(port).trim()}`;
}
