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

// Resolves once nothing is pending that costs at most `horizon`, or after `patience`.
async function quiet(horizon, patience) {
  const asked = now();
  const timeLeft = () => asked + patience - now();
  const isAwaited = work => work.cost <= horizon || (work.cost <= BLANK_HORIZON && isBlank());
  const isBusy = () => ledger.pending().some(work => isAwaited(work) && !(work.needsDrawing && document.hidden));
  do {
    for (let steps; (steps !== ledger.steps() || isBusy()) && timeLeft() > 0; ) {
      steps = ledger.steps();
      await (isBusy() ? pause(timeLeft(), ledger.onNextStep) : pause());
    }
    if (timeLeft() > 0) await untilObserversKnow();
    countAnimations(asked);
  } while (isBusy() && timeLeft() > 0);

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
