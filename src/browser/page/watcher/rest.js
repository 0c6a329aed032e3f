// Waits for the page to come to rest, and reports what it has done.

// A page that shows nothing has yet to get its content, so longer timers are waited for.
const BLANK_HORIZON = 2000;
const isBlank = () =>
  !document.querySelector('a, button, canvas, iframe, img, input, textarea, video') && !document.body?.innerText?.trim();

// Resolves in a task of its own after `delay`, or sooner if `hasten` calls what it is given.
async function pause(delay = 0, hasten) {
  let timer;
  await new Promise(resolve => {
    hasten?.(resolve);
    timer = startTimer(resolve, delay);
  });
  stopTimer(timer);
}

// Resolves once the page's queued tasks have run and `isBusy` is false, or at `end`.
async function untilIdle(isBusy, end) {
  for (let steps; (steps !== ledger.steps() || isBusy()) && now() < end; ) {
    steps = ledger.steps();
    await (isBusy() ? pause(Math.min(end - now(), SLOW_FRAME), ledger.onNextStep) : pause());
    // Chromium can put off a page's idle work until it has drawn another picture.
    if (steps === ledger.steps() && isBusy()) requestFrame(() => {});
  }
}

const hasWork = isAwaited => ledger.pending().some(work => isAwaited(work) && !(work.needsDrawing && document.hidden));

// A page may take a moment to move the focus or to lay the value out, and a person's next key leaves it one.
const BETWEEN_KEYS = 50;
function takeKey() {
  return untilIdle(() => hasWork(work => work.cost <= BETWEEN_KEYS), now() + 5 * BETWEEN_KEYS);
}

// Resolves once nothing is pending that costs at most `horizon`, or after `patience`.
async function quiet(horizon, patience) {
  const asked = now();
  const end = asked + patience;
  const isBusy = () => hasWork(work => work.cost <= horizon || (work.cost <= BLANK_HORIZON && isBlank()));
  do {
    await untilIdle(isBusy, end);
    if (now() < end) await untilDrawn(Math.min(asked + horizon, end));
    countAnimations(asked);
  } while (isBusy() && now() < end);

  noteInvalidFields();
  const { notes, pasted, downloads, setsCookies } = ledger.seen();
  const lastDue = ledger.pending().reduce((last, work) => Math.max(last, work.due), mayHearFromFrame() ? now() + ANSWER : 0);
  return {
    is_quiet: !isBusy(),
    notes,
    timer_ms: lastDue ? Math.ceil(Math.max(0, lastDue - now())) : null,
    downloads,
    sets_cookies: setsCookies,
    has_cut_text: pasted && isCut(pasted),
  };
}
