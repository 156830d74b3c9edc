import { execFileSync, spawnSync } from 'node:child_process';

export const noOpenssl: boolean = spawnSync('openssl', ['version']).status !== 0;

/** Makes a key and a self-signed certificate for 127.0.0.1. */
export function selfSigned(): { key: string; cert: string } {
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=own -addext subjectAltName=IP:127.0.0.1';
  const key = execFileSync('openssl', command.split(' '), { stdio: 'pipe', encoding: 'utf8' });
  return { key, cert: key.slice(key.indexOf('-----BEGIN CERTIFICATE')) };
}
