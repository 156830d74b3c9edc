import { Argument, type Command } from 'commander';
import { addCommand, setAction } from './declare.js';

export function declareModel(program: Command): void {
  const model = addCommand(program, 'model', 'install the model that lets this node search by meaning', [
    'model install',
    'model install --from ./all-MiniLM-L6-v2',
    'model install --cross-encoder',
    'model embed',
    'model',
  ])
    .addArgument(
      new Argument('[ACTION]', 'embed waits until every page has vectors, and needs no running node')
        .choices(['status', 'install', 'embed', 'remove'])
        .default('status'),
    )
    .option('--from <DIR>', 'install a local copy; "swarm" or "hub" asks only the members, or only Hugging Face')
    .option(
      '--cross-encoder',
      'install or remove the model that reorders the best results, which is slower and optional',
    );
  setAction(model, async () => (await import('../commands/model.js')).model);
}
