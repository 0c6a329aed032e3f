// The watcher runs in each page's own world before its scripts, and changes nothing that they do.
// The files of this folder are joined into one function. This one keeps the page's account.

const KEY = Symbol.for('harnery');
if (KEY in window) return;
const { apply, construct } = Reflect;
const { setTimeout: startTimer, clearTimeout: stopTimer, requestAnimationFrame: requestFrame, Promise, origin, parent } = window;
const now = performance.now.bind(performance);

// What a chain of callbacks may cost in all, in milliseconds, and still be remembered. A chain has
// to end somewhere, or a clock or an animation would never be at rest.
const LONGEST_CHAIN = 5000;

// A page may replace `window.event` with a variable of its own.
const { get: eventGetter } = Object.getOwnPropertyDescriptor(window, 'event');
const currentEventIn = view => apply(eventGetter, view, []);

function newLedger() {
  const pending = new Set();
  const sleepers = [];
  let [epoch, steps] = [0, 0];
  // The work whose callback is running, or whose event is being dispatched.
  let cause;
  const causeOfEvent = new WeakMap();

  // `cost` is how long the work is put off, with that of the callbacks that led to it.
  function add(delay, view) {
    const earlier = cause ?? causeOfEvent.get(currentEventIn(view));
    const work = { epoch: earlier?.epoch ?? epoch, cost: (earlier?.cost ?? 0) + delay, due: now() + delay, view };
    if (work.epoch === epoch && work.cost <= LONGEST_CHAIN) pending.add(work);
    return work;
  }

  function finish(work) {
    if (!pending.delete(work)) return;
    steps++;
    for (const wake of sleepers.splice(0)) wake();
  }

  // The cause lasts for a few microtasks, so that it is still known after an `await`.
  async function enter(work) {
    finish(work);
    cause = work;
    for (let turn = 0; turn < 8; turn++) await null;
    if (cause === work) cause = undefined;
  }

  // What the page has done since the verb began.
  const nothingSeen = () => ({ notes: [], submitted: new Set() });
  let seen = nothingSeen();

  function begin() {
    epoch++;
    pending.clear();
    seen = { ...nothingSeen(), actedAt: now(), invalidAtFirst: new Set(invalidFields()) };
  }

  return {
    add, finish, enter, begin, quiet,
    attribute: (event, work) => causeOfEvent.set(event, work),
    onNextStep: wake => sleepers.push(wake),
    pending: () => [...pending],
    epoch: () => epoch,
    steps: () => steps,
    seen: () => seen,
    forget: view => pending.forEach(work => work.view === view && finish(work)),
  };
}

// A frame of the page's own origin shares its ledger.
let ledger;
try {
  ledger = top[KEY];
} catch {}
ledger ??= newLedger();
Object.defineProperty(window, KEY, { value: ledger });

function wrap(owner, name, call) {
  if (typeof owner?.[name] === 'function') owner[name] = new Proxy(owner[name], { apply: call });
}
