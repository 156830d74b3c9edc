function withResolvers<T>(): PromiseWithResolvers<T> {
  let resolve!: PromiseWithResolvers<T>['resolve'];
  let reject!: PromiseWithResolvers<T>['reject'];
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  return { promise, resolve, reject };
}

// libp2p calls it, and it came with Node 22.
if (!Object.hasOwn(Promise, 'withResolvers')) Promise.withResolvers = withResolvers;
