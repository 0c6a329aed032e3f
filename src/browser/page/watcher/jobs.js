// Counts the jobs that a page has given the browser: reading bodies, files and storage, and computing.

// An answer that may never come is given up on.
const ANSWER = 1000;

function expectAnswer(cost = 0) {
  const work = ledger.add(cost, window);
  startTimer(() => ledger.finish(work), ANSWER);
  return work;
}

// Ends the work at the first of these events, whose listeners then count as its sequel.
function finishAt(target, types, work = ledger.add(0, window)) {
  const finish = event => {
    ledger.attribute(event, work);
    ledger.finish(work);
    for (const type of types) apply(unlisten, target, [type, finish]);
  };
  for (const type of types) apply(listen, target, [type, finish]);
  return target;
}

const finishWith = (promise, work = ledger.add(0, window)) => promise.finally(() => void ledger.enter(work));

for (const [owner, names] of [
  [Blob.prototype, 'arrayBuffer bytes text'],
  [window.CacheStorage?.prototype, 'delete has keys match open'],
  [window.Cache?.prototype, 'add addAll delete keys match matchAll put'],
  [window.CookieStore?.prototype, 'delete get getAll set'],
  [window.SubtleCrypto?.prototype, 'decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey'],
  [window.WebAssembly, 'compile compileStreaming instantiate instantiateStreaming'],
  [IDBFactory.prototype, 'databases'],
  [OffscreenCanvas.prototype, 'convertToBlob'],
  [window, 'createImageBitmap'],
]) {
  for (const name of names.split(' ')) wrap(owner, name, (...call) => finishWith(apply(...call)));
}

// What follows these is no sequel of earlier work: it is the server's doing, or a new task's.
function untilSettled(original, self, given) {
  const [promise, work] = [apply(original, self, given), ledger.add(0, window)];
  return promise.finally(() => ledger.finish(work));
}
for (const name of ['arrayBuffer', 'blob', 'bytes', 'formData', 'json', 'text']) wrap(Response.prototype, name, untilSettled);
wrap(window.Scheduler?.prototype, 'yield', untilSettled);
wrap(window.Scheduler?.prototype, 'postTask', (original, self, given) => (given[1]?.delay > ANSWER ? apply : untilSettled)(original, self, given));

// A stream may never end, so it counts only for the verb during which it was first read.
const firstRead = new WeakMap();
wrap(ReadableStreamDefaultReader.prototype, 'read', (original, reader, given) => {
  if (!firstRead.has(reader)) firstRead.set(reader, ledger.epoch());
  return (firstRead.get(reader) === ledger.epoch() ? untilSettled : apply)(original, reader, given);
});

for (const name of ['readAsArrayBuffer', 'readAsBinaryString', 'readAsDataURL', 'readAsText']) {
  wrap(FileReader.prototype, name, (original, reader, given) => {
    apply(original, reader, given);
    finishAt(reader, ['loadend']);
  });
}

for (const name of ['open', 'deleteDatabase']) {
  wrap(IDBFactory.prototype, name, (...call) => finishAt(apply(...call), ['success', 'error', 'blocked']));
}
wrap(IDBDatabase.prototype, 'transaction', (...call) => {
  const [transaction, work] = [apply(...call), ledger.add(0, window)];
  apply(listen, transaction, ['success', event => ledger.attribute(event, work), true]);
  return finishAt(transaction, ['complete', 'abort'], work);
});

// A lock may be held for as long as its page lives, so only the wait for it counts.
wrap(window.LockManager?.prototype, 'request', (original, locks, given) => {
  const callback = given.at(-1);
  if (typeof callback !== 'function') return apply(original, locks, given);
  const work = expectAnswer();
  return apply(original, locks, given.with(-1, lock => (ledger.enter(work), callback(lock))));
});

wrap(HTMLCanvasElement.prototype, 'toBlob', (original, canvas, [callback, ...format]) => {
  apply(original, canvas, [typeof callback === 'function' ? blob => (ledger.enter(work), callback(blob)) : callback, ...format]);
  const work = ledger.add(0, window);
});

// A page that loads a picture before it shows it is waiting for it.
wrap(HTMLImageElement.prototype, 'decode', (...call) => finishWith(apply(...call), expectAnswer()));
// A wrapper round `src` would hide from the gate which script has asked for the picture.
onConstruction('Image', async image => {
  await null;
  if (!image.complete && !image.isConnected && image.loading !== 'lazy') finishAt(image, ['load', 'error'], expectAnswer());
});
