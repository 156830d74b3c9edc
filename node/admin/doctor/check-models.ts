import type { Models } from '../../inference/model-runner.js';
import { MODEL_ROLES } from '../../inference/pins.js';
import type { Finding } from './findings.js';

/** A model that was never installed is no problem, since all else works without it. */
export async function checkModels(models: Models | undefined): Promise<Finding[]> {
  if (models === undefined) return [];
  await models.reload();
  return MODEL_ROLES.filter((role) => models.states[role] === 'damaged').map((role) => ({
    check: 'model',
    problem: `the files of ${models.pins[role].name} are damaged, or belong to another model`,
    mend: `run "rookery model install${role === 'embedder' ? '' : ' --cross-encoder'}"`,
    examples: [],
  }));
}
