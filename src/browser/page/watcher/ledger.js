// The watcher runs in each page's own world before its scripts, and changes nothing that they do.
// The files of this folder are joined into one function. This one keeps the page's account.

const KEY = Symbol.for('harnery');
if (KEY in window) return;
const { apply, construct } = Reflect;
// A page may replace any of these, or declare its own of the same name.
const { setTimeout: startTimer, clearTimeout: stopTimer, requestAnimationFrame: requestFrame } = window;
const { Event, MutationObserver, Promise, Set, WeakRef, origin, parent } = window;
const { addEventListener: listen, removeEventListener: unlisten } = EventTarget.prototype;
const now = performance.now.bind(performance);

// What a chain of callbacks may cost in all, in milliseconds, and still be remembered. A chain has
// to end somewhere, or a clock or an animation would never be at rest.
const LONGEST_CHAIN = 5000;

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
    [epoch, steps] = [epoch + 1, steps + 1];
    pending.clear();
    seen = { ...nothingSeen(), actedAt: now(), invalidAtFirst: new Set(invalidFields()) };
  }

  return {
    add, finish, enter, begin, quiet, takeKey,
    attribute: (event, work) => causeOfEvent.set(event, work),
    onNextStep: wake => sleepers.push(wake),
    pending: () => [...pending],
    epoch: () => epoch,
    steps: () => steps,
    seen: () => seen,
    forget: view => pending.forEach(work => work.view === view && finish(work)),
    // Documents and shadow roots, each of which knows only its own animations.
    scopes: new Set(),
  };
}

// A frame of the page's own origin shares its ledger.
let ledger;
try {
  ledger = top[KEY];
} catch {}
ledger ??= newLedger();
Object.defineProperty(window, KEY, { value: ledger });

// Pages borrow functions from a frame and then remove it. No callback would run if code of that
// frame had passed it on, so the wrapper then stands aside.
function wrap(owner, name, call) {
  if (typeof owner?.[name] !== 'function') return;
  owner[name] = new Proxy(owner[name], { get apply() { return top ? call : undefined; } });
}

function onConstruction(name, see) {
  const original = window[name];
  window[name] = new Proxy(original, {
    construct(...call) {
      const made = construct(...call);
      see(made);
      return made;
    },
  });
  if (original.prototype.constructor === original) original.prototype.constructor = window[name];
}

const windowListeners = [];
function onWindow(...listener) {
  windowListeners.push(listener);
  apply(listen, window, listener);
}
// It erases every listener.
wrap(Document.prototype, 'open', (...call) => {
  const opened = apply(...call);
  for (const listener of windowListeners) apply(listen, window, listener);
  return opened;
});
