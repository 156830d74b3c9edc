// Compiles the AssemblyScript kernels into a module that holds their WebAssembly, unless that module is up to date.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const SOURCE = 'kernels/transformer.ts';
const TARGET = 'node/inference/compiled-kernels.ts';
const FLAGS = ['-O3', '--enable', 'simd', '--runtime', 'stub', '--importMemory', '--noExportMemory', '--noAssert'];

const hash = createHash('sha256').update(readFileSync(SOURCE)).update(FLAGS.join(' ')).digest('hex');
const heading = `// Generated from ${SOURCE} (${hash}).\n`;
if (!existsSync(TARGET) || !readFileSync(TARGET, 'utf8').startsWith(heading)) {
  const { main } = await import('assemblyscript/asc');
  const writeFile = (_name, bytes) =>
    writeFileSync(TARGET, `${heading}export const KERNELS: string = '${Buffer.from(bytes).toString('base64')}';\n`);
  const { error } = await main([SOURCE, '--outFile', 'kernels.wasm', ...FLAGS], { stderr: process.stderr, writeFile });
  if (error) throw error;
}
