import { chownSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { request } from 'undici';
import { expect, test } from 'vitest';
import { COMMAND, FREE_PORTS, rookery, rookeryJson, whenReady } from '../support/cli.js';
import { ANY_PEER_PORT, background, expectFailure, scratch } from './harness.js';

const linuxTest = test.skipIf(process.platform !== 'linux');
const TOKEN = '0123456789abcdef0123456789abcdef';

linuxTest('the installed command runs from any folder with its settings, and uninstalling keeps the data', async () => {
  const home = scratch();
  const options = { cwd: home, env: { HOME: home, XDG_CONFIG_HOME: '', ROOKERY_DATA: 'my data' } };
  writeFileSync(join(home, 'token'), `\ufeff${TOKEN}\r\n`);
  writeFileSync(join(home, 'short'), 'abc');
  expectFailure(await rookery(['service', 'install', '--metrics-token', 'short'], options), 2, /16 to 1,024/);
  const settings = [...FREE_PORTS, '--metrics-token', 'token', '--site-search', 'docs.example.org', '--invite-only'];
  const { file, command } = await rookeryJson<{ file: string; command: string[] }>(
    ['service', 'install', ...settings],
    options,
  );
  expect(file).toBe(join(home, '.config/systemd/user/rookery.service'));
  expect(readFileSync(file, 'utf8')).toContain(` start --json --data "${home}/my data" `);
  expect(command.slice(0, 2)).toEqual([process.execPath, COMMAND]);

  const node = await whenReady(join(home, 'my data'), background(command.slice(2), { cwd: '/' }));
  const get = (path: string) => fetch(node.http + path, { headers: { authorization: `Bearer ${TOKEN}` } });
  expect(await (await get('/metrics')).text()).toContain('\nrookery_pages_private 0\n');
  expect((await rookery(['status'], options)).stdout).toMatch(
    /box of https:\/\/docs\.example\.org\/ finds nothing yet.*\n.*<script src="http.*\/site-search\/search\.js"/,
  );
  expect((await rookery(['service', 'install'], options)).stdout).toMatch(/^Replaced .*Stop it first.*enable rookery/s);
  expect((await node.stop()).code).toBe(0);

  const link = join(dirname(file), 'default.target.wants/rookery.service');
  mkdirSync(dirname(link));
  symlinkSync(file, link);
  expect((await rookery(['service', 'uninstall'], options)).stdout).toContain('systemctl --user stop rookery');
  expect([existsSync(file), readdirSync(dirname(link)), existsSync(join(node.data, 'store'))]).toEqual([
    false,
    [],
    true,
  ]);
  writeFileSync(file, '[Service]\n');
  expectFailure(await rookery(['service', 'uninstall'], options), 1, /did not write/);
});

test.skipIf(process.getuid?.() !== 0)(
  "root does not open a service's folder, which would lock the service out",
  async () => {
    const data = scratch();
    writeFileSync(join(data, 'rookery.json'), '{"format":2}');
    chownSync(join(data, 'rookery.json'), 65_534, 65_534);
    expectFailure(await rookery(['search', '--data', data, 'walnut']), 1, /another user.*sudo -u '#65534'/);
    expect(readdirSync(data)).toEqual(['rookery.json']);
  },
);

linuxTest('--public-http alone answers on another address and under any name, as a container needs', async () => {
  const data = scratch();
  const { http } = await whenReady(
    data,
    background(['start', '--json', '--data', data, '--public-http', ...ANY_PEER_PORT]),
  );
  // A server that is bound to 127.0.0.1 refuses a connection to this address.
  const statusOf = async (path: string) =>
    (await request(http.replace('127.0.0.1', '127.0.0.2') + path, { headers: { host: 'rookery:8090' } })).statusCode;
  expect([await statusOf('/yacysearch.json?query=a'), await statusOf('/api/v1/jobs')]).toEqual([200, 401]);
});
