function withResolvers<T>(): PromiseWithResolvers<T> {
  let resolve!: PromiseWithResolvers<T>['resolve'];
  let reject!: PromiseWithResolvers<T>['reject'];
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  return { promise, resolve, reject };
}

// libp2p calls `Promise.withResolvers`, which Node has only from version 22.
if (!Object.hasOwn(Promise, 'withResolvers')) Promise.withResolvers = withResolvers;
