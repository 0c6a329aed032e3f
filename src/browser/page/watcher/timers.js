// Counts the callbacks that a page has put off: timers, frames and idle work.

const LEAST_TIMER = 20;
const FRAME = 16;
const SLOW_FRAME = 150;

// Marks the stacks of a poll's calls, so that they aren't taken for an answer to `eval`.
const { createTask } = console;
const asEarlierTimer = run => (createTask ? createTask('harnery-earlier-timer').run(run) : run());

// For a pair such as setTimeout and clearTimeout. An interval is a chain of timers.
function watchCallbacks(start, stop, byId, delayOf) {
  const [repeats, needsDrawing] = [start === 'setInterval', start === 'requestAnimationFrame'];
  wrap(window, start, (original, self, given) => {
    const [callback, ...rest] = given;
    if (typeof callback !== 'function') return apply(original, self, given);
    let work;
    const expect = () => byId.set(id, (work = Object.assign(ledger.add(delayOf(rest[0]), window), { needsDrawing })));
    const id = apply(original, self, [function (...values) {
      if (!repeats) byId.delete(id);
      const last = work;
      // An animation goes by the clock, however few pictures are drawn.
      if (needsDrawing) last.cost += Math.max(0, Math.min(now() - last.due, SLOW_FRAME));
      ledger.enter(last);
      if (repeats) expect();
      const run = () => apply(callback, this, values);
      return last.epoch === ledger.epoch() ? run() : asEarlierTimer(run);
    }, ...rest]);
    expect();
    return id;
  });
  wrap(window, stop, (original, self, given) => {
    const id = Number(given[0]);
    ledger.finish(byId.get(id));
    byId.delete(id);
    return apply(original, self, given);
  });
}

const [timers, frameRequests] = [new Map(), new Map()];
const timerDelay = delay => Math.max(LEAST_TIMER, (typeof delay !== 'object' && Number(delay)) || 0);
watchCallbacks('setTimeout', 'clearTimeout', timers, timerDelay);
watchCallbacks('setInterval', 'clearInterval', timers, timerDelay);
watchCallbacks('requestAnimationFrame', 'cancelAnimationFrame', frameRequests, () => FRAME);
watchCallbacks('requestIdleCallback', 'cancelIdleCallback', new Map(), () => SLOW_FRAME);
