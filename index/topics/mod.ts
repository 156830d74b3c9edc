export { topicGroups } from './mixture.js';
export { type PageOpening, topicNames } from './names.js';
