export { checkModel, modelFolder } from '../../inference/model-files.js';
export { modelBytes } from '../../inference/pins.js';
export * from './install.js';
export { readPins } from './read-pins.js';
