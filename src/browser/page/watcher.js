// Runs in each page's own world before its scripts, and keeps count of the work that they have put
// off: timers, frames, messages and bodies. It changes nothing that they do.
(() => {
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
      const isBusy = () => [...pending].some(work => work.cost <= horizon && !(work.needsDrawing && document.hidden));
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

  wrap(Element.prototype, 'attachShadow', (original, host, given) => {
    if (given[0]?.mode === 'closed') dispatchEvent(new Event('harnery-shadow-root'));
    return apply(original, host, given);
  });

  // Which elements listen for clicks, keys and input, and whether any listens for an edit that is
  // about to be made, for our other script to ask about.
  const KINDS = { __proto__: null, click: 'click', mousedown: 'click', keydown: 'key', keypress: 'key', keyup: 'key', input: 'input' };
  const listeners = { __proto__: null, click: new WeakSet(), key: new WeakSet(), input: new WeakSet() };
  let hearsEdits = false;
  function listens(path, kind) {
    if (kind === 'edit') return hearsEdits || path.some(target => target.onbeforeinput);
    return Object.keys(KINDS).some(type => KINDS[type] === kind && path[0][`on${type}`]) || listeners[kind]?.has(path[0]);
  }
  addEventListener('harnery-listens', question => listens(question.composedPath(), question.detail) && question.preventDefault(), true);

  function notePaste(event, text) {
    const [field] = event.composedPath();
    ledger.seen().pasted = { field, text, before: field.value };
  }
  addEventListener('beforeinput', event => notePaste(event, event.data ?? ''), true);
  addEventListener('harnery-paste', event => notePaste(event, event.detail), true);

  wrap(EventTarget.prototype, 'addEventListener', (original, target, given) => {
    hearsEdits ||= given[0] === 'beforeinput' || given[0] === 'textInput';
    if (target && typeof given[0] === 'string') listeners[KINDS[given[0]]]?.add(target);
    return apply(original, target, given);
  });

  window.navigation?.addEventListener('navigate', event => (ledger.seen().downloads ||= event.downloadRequest !== null));

  const setsCookies = (original, self, given) => ((ledger.seen().setsCookies = true), apply(original, self, given));
  const cookie = Object.getOwnPropertyDescriptor(Document.prototype, 'cookie');
  wrap(cookie, 'set', setsCookies);
  Object.defineProperty(Document.prototype, 'cookie', cookie);
  for (const name of ['set', 'delete']) wrap(window.CookieStore?.prototype, name, setsCookies);

  const thrown = error => ledger.note(`the page threw ${String(error).split('\n')[0]}`);
  addEventListener('error', event => event.isTrusted && event.message && thrown(event.message.replace(/^Uncaught /, '')));
  addEventListener('unhandledrejection', ({ reason }) => {
    if (reason?.name !== 'AbortError') thrown(reason instanceof Error || typeof reason === 'string' ? reason : 'a rejected promise');
  });
  addEventListener('invalid', ({ target }) => (ledger.noteInvalid(target), target.form && ledger.seen().submitted.add(target.form)), true);
  addEventListener('submit', ({ target }) => ledger.seen().submitted.add(target), true);
  addEventListener('harnery-begin', () => ledger.begin());
  addEventListener('pagehide', () => ledger.forget(window));
})();
