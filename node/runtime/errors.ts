/** These codes mean that the request itself was wrong. All others mean that a valid request failed. */
const USAGE_CODES: ReadonlySet<string> = new Set(['bad-request', 'query-limit', 'plan-unavailable']);

/** This is an expected failure. Its message is one line that gives the cause and the remedy. */
export class NodeError extends Error {
  override readonly name = 'NodeError';

  constructor(
    /** Programs rely on the code, so it never changes. It is in kebab case, such as `other-swarm`. */
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  get isUsage(): boolean {
    return USAGE_CODES.has(this.code);
  }
}
