import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

/** A folder may import only from those before it. */
const LAYERS = ['model', 'encoding', 'analysis', 'store', 'links', 'query', 'plans', 'signals', 'ranking', 'views'];
const ROOT = new URL('../../index/', import.meta.url);

test('every folder of the index is a layer', () => {
  expect(readdirSync(ROOT).sort()).toEqual([...LAYERS, 'mod.ts'].sort());
});

test.each(LAYERS)('%s imports only from lower layers, types included', (layer) => {
  const lower = LAYERS.slice(0, LAYERS.indexOf(layer));
  const upward = readdirSync(new URL(layer, ROOT)).flatMap((file) =>
    [...readFileSync(new URL(`${layer}/${file}`, ROOT), 'utf8').matchAll(/from '\.\.\/([^/']+)/g)]
      .filter(([, folder]) => !lower.includes(folder))
      .map(([, folder]) => `${file} imports ${folder}`),
  );
  expect(upward).toEqual([]);
});
