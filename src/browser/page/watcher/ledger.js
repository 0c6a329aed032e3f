// The watcher runs in each page's own world before its scripts, and changes nothing that they do.
// The files of this folder are joined into one function. This one keeps the page's account.

const KEY = Symbol.for('harnery');
if (KEY in window) return;
const { apply } = Reflect;
const { setTimeout: startTimer, clearTimeout: stopTimer, Promise } = window;
const now = performance.now.bind(performance);

// What a chain of callbacks may cost in all, in milliseconds, and still be remembered. A chain has
// to end somewhere, or a clock or an animation would never be at rest.
const LONGEST_CHAIN = 5000;
const LEAST_TIMER = 20;
const FRAME = 150;
// An answer that never comes is given up on.
const ANSWER = 1000;

// A page that shows nothing has yet to get its content, so longer timers are waited for.
const BLANK_HORIZON = 2000;
const isBlank = () =>
  !document.querySelector('a, button, canvas, iframe, img, input, textarea, video') && !document.body?.innerText?.trim();

function newLedger() {
  const pending = new Set();
  let notes = [];
  // What the page has done since the verb began.
  let seen = { submitted: new Set() };
  let epoch = 0;
  let cause;
  const sleepers = [];
  let steps = 0;

  // `cost` is how long the work is put off, with that of the callbacks that led to it.
  function add(delay, view) {
    const work = { epoch: cause?.epoch ?? epoch, cost: (cause?.cost ?? 0) + delay, due: now() + delay, view };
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

  const invalidFields = () => [...document.querySelectorAll('[aria-invalid=true]')];

  function begin() {
    epoch++;
    pending.clear();
    notes = [];
    seen = { submitted: new Set(), invalidAtFirst: new Set(invalidFields()) };
  }

  // Resolves once nothing is pending that costs at most `horizon`, or after `patience`.
  async function quiet(horizon, patience) {
    const end = now() + patience;
    const isAwaited = work => work.cost <= horizon || (work.cost <= BLANK_HORIZON && isBlank());
    const isBusy = () => [...pending].some(work => isAwaited(work) && !(work.needsDrawing && document.hidden));
    for (let stepsBefore; (stepsBefore !== steps || isBusy()) && now() < end; ) {
      stepsBefore = steps;
      let timer;
      await new Promise(resolve => {
        if (isBusy()) sleepers.push(resolve);
        timer = startTimer(resolve, isBusy() ? end - now() : 0);
      });
      stopTimer(timer);
    }
    const { submitted, invalidAtFirst, pasted, downloads, setsCookies } = seen;
    for (const field of invalidAtFirst ? invalidFields() : []) {
      if ((!invalidAtFirst.has(field) || submitted.has(field.form)) && field.checkVisibility()) noteInvalid(field);
    }
    const lastDue = [...pending].reduce((last, work) => Math.max(last, work.due), 0);
    return {
      is_quiet: !isBusy(),
      notes,
      timer_ms: lastDue ? Math.ceil(Math.max(0, lastDue - now())) : null,
      downloads,
      sets_cookies: setsCookies,
      has_cut_text: pasted && isCut(pasted),
    };
  }

  // A page may lay a value out in its own way, spread it over several boxes, or turn it into a tag.
  // It may not drop a part of it, or put the old one back.
  function isCut({ field, text, before }) {
    if (!field.isConnected || field.localName !== 'input' || parseFloat(field.value.replaceAll(',', '')) === Number(text)) return false;
    const bare = value => value.replace(/[^\p{L}\p{N}]/gu, '').toLowerCase();
    const [kept, given] = [bare(field.value), bare(text)];
    if (kept.includes(given) || !(given.includes(kept) || field.value === before)) return false;
    const inAllBoxes = [...field.getRootNode().querySelectorAll('input')].map(box => box.value).join('');
    return !bare(inAllBoxes).includes(given) && (!!kept || !bare(document.body.innerText).includes(given));
  }

  function note(text) {
    if (notes.length < 20 && !notes.includes(text)) notes.push(text);
  }

  function noteInvalid(field) {
    const words = text => text?.replace(/\s+/g, ' ').trim();
    const name = words(field.ariaLabel || field.labels?.[0]?.textContent || field.placeholder || field.name || field.id);
    const described = [...(field.ariaErrorMessageElements ?? field.ariaDescribedByElements ?? [])];
    const reason = field.validationMessage || words(described.map(element => element.textContent).join(' '));
    note(`the field "${name ?? ''}" is invalid${reason ? `: ${reason}` : ''}`);
  }

  return {
    add, finish, enter, begin, quiet, note, noteInvalid,
    epoch: () => epoch,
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
