// Counts what waits for pictures to be drawn: observers of the layout, and animations.

for (const observer of [IntersectionObserver, ResizeObserver]) {
  wrap(observer.prototype, 'observe', (...call) => ((ledger.observesLayout = true), apply(...call)));
}

// Those who watch the layout or the scroll hear of a change only with the next picture.
async function untilObserversKnow() {
  if (!(ledger.observesLayout || window.onscroll || document.onscroll) || document.hidden) return;
  await pause(SLOW_FRAME, requestFrame);
  // The first task is queued before the picture is finished, and so before the observers' own.
  await pause();
  await pause();
}

wrap(Document.prototype, 'startViewTransition', (...call) => {
  const [transition, work] = [apply(...call), ledger.add(FRAME, window)];
  const finish = () => ledger.finish(work);
  transition.updateCallbackDone.then(finish, finish);
  return transition;
});

// Hardly any page waits for a change of colour, and nearly every button has one.
const COSMETIC = /color|shadow|background|border|outline|fill|stroke|filter|decoration|offset|easing|composite/i;

// Whether its end could change what the page says.
function matters({ effect }, isScripted) {
  const properties = effect.getKeyframes().flatMap(Object.keys).filter(name => !COSMETIC.test(name));
  let listener = effect.target;
  while (listener && !listens(listener, 'end')) listener = listener.parentNode ?? listener.host ?? listener.defaultView;
  return properties.some(name => isScripted || listener || name === 'visibility' || name === 'display');
}

const counted = new WeakSet();
function countAnimation(animation, alreadyWaited, isScripted) {
  if (counted.has(animation) || animation.playState !== 'running' || animation.timeline !== document.timeline) return;
  const { endTime, localTime } = animation.effect.getComputedTiming();
  const left = (animation.playbackRate > 0 ? endTime - localTime : localTime) / Math.abs(animation.playbackRate);
  if (!Number.isFinite(left) || !matters(animation, isScripted)) return;
  counted.add(animation);
  const work = Object.assign(ledger.add(alreadyWaited + left, window), { needsDrawing: true });
  finishAt(animation, ['finish', 'cancel'], work);
  // One that is paused tells nobody.
  startTimer(() => ledger.finish(work), left + SLOW_FRAME);
}

wrap(Element.prototype, 'animate', (...call) => {
  const animation = apply(...call);
  countAnimation(animation, 0, true);
  return animation;
});

// A style sheet's animations have no known cause. One after another, they could go on for ever, so
// each also costs the time since the wait began.
function countAnimations(since) {
  for (const animation of document.getAnimations()) countAnimation(animation, now() - since, false);
}
