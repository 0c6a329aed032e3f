// Counts the work that a page has put off: timers, frames, messages and bodies.

// Marks the stacks of a poll's calls, so that they aren't taken for an answer to `eval`.
const { createTask } = console;
const asEarlierTimer = run => (createTask ? createTask('harnery-earlier-timer').run(run) : run());

// For a pair such as setTimeout and clearTimeout. An interval counts until its first tick.
function watchCallbacks(start, stop, byId, delayOf, repeats) {
  wrap(window, start, (original, self, given) => {
    const [callback, ...rest] = given;
    if (typeof callback !== 'function') return apply(original, self, given);
    const work = ledger.add(delayOf(rest[0]), window);
    work.needsDrawing = start === 'requestAnimationFrame';
    let ticks = 0;
    const id = apply(original, self, [function (...values) {
      if (!repeats) byId.delete(id);
      if (ticks++) work.cost = Infinity;
      ledger.enter(work);
      const run = () => apply(callback, this, values);
      return work.epoch === ledger.epoch() ? run() : asEarlierTimer(run);
    }, ...rest]);
    byId.set(id, work);
    return id;
  });
  wrap(window, stop, (original, self, given) => {
    const id = Number(given[0]);
    ledger.finish(byId.get(id));
    byId.delete(id);
    return apply(original, self, given);
  });
}

const timers = new Map();
const timerDelay = delay => Math.max(LEAST_TIMER, (typeof delay !== 'object' && Number(delay)) || 0);
watchCallbacks('setTimeout', 'clearTimeout', timers, timerDelay);
watchCallbacks('setInterval', 'clearInterval', timers, timerDelay, true);
watchCallbacks('requestAnimationFrame', 'cancelAnimationFrame', new Map(), () => FRAME);
watchCallbacks('requestIdleCallback', 'cancelIdleCallback', new Map(), () => FRAME);

function untilSettled(original, self, given) {
  const promise = apply(original, self, given);
  const work = ledger.add(0, window);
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

// React renders in tasks that it posts to itself. One of ours, posted after, arrives after.
const post = MessagePort.prototype.postMessage;
const posted = [];
let echo;
wrap(MessagePort.prototype, 'postMessage', (original, port, given) => {
  apply(original, port, given);
  echo ??= new MessageChannel();
  echo.port1.onmessage ??= () => ledger.finish(posted.shift());
  posted.push(ledger.add(0, window));
  apply(post, echo.port2, [0]);
});

function untilAnswered(original, channel, given) {
  apply(original, channel, given);
  const work = ledger.add(0, window);
  const finish = () => ledger.finish(work);
  channel.addEventListener('message', finish, { once: true });
  startTimer(() => (finish(), channel.removeEventListener('message', finish)), ANSWER);
}
wrap(WebSocket.prototype, 'send', untilAnswered);
wrap(Worker.prototype, 'postMessage', untilAnswered);
