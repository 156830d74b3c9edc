export type * from './reading.js';
export { readResource } from './read-resource.js';
export { parseRobots, robotsVerdict, MAX_ROBOTS_BYTES, type Robots } from './robots.js';
export { checkSelectors } from './selectors.js';
