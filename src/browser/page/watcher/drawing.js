// Counts what waits for pictures to be drawn: observers of the layout, and animations.

for (const observer of [IntersectionObserver, ResizeObserver]) {
  wrap(observer.prototype, 'observe', (...call) => ((ledger.hearsOfPictures = true), apply(...call)));
}

async function nextPicture() {
  await pause(SLOW_FRAME, requestFrame);
  // The first task is queued before the picture is finished, and so before the observers' own.
  await pause();
  await pause();
}

// That is when a page is told of its layout, of a scroll, and of a dialog that has closed.
const hearsWithNextPicture = () =>
  ledger.hearsOfPictures || [window, document].some(it => it.onscroll || it.onscrollend) || document.querySelector('dialog');

// A loop that draws all the time may have been given an animation, so it is watched while it changes the document.
async function untilDrawn(end) {
  if (document.hidden) return;
  if (!frameRequests.size) return hearsWithNextPicture() && nextPicture();
  let stillFor = 0;
  const changes = new MutationObserver(() => (stillFor = 0));
  changes.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  do await nextPicture();
  while (++stillFor < 3 && now() < end);
  changes.disconnect();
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
  if (counted.has(animation) || animation.playState !== 'running') return;
  const { endTime, localTime } = animation.effect.getComputedTiming();
  const left = (animation.playbackRate > 0 ? endTime - localTime : localTime) / Math.abs(animation.playbackRate);
  if (!Number.isFinite(left) || !matters(animation, isScripted)) return;
  counted.add(animation);
  const work = Object.assign(ledger.add(alreadyWaited + left, window), { needsDrawing: true });
  animation.finished.then(() => void ledger.enter(work), () => {});
  finishAt(animation, ['finish', 'cancel'], work);
  // One that is paused tells nobody.
  startTimer(() => ledger.finish(work), left + SLOW_FRAME);
}

wrap(Element.prototype, 'animate', (...call) => {
  const animation = apply(...call);
  countAnimation(animation, 0, true);
  return animation;
});

const goneScopes = new FinalizationRegistry(held => ledger.scopes.delete(held));
function addScope(scope) {
  const held = new WeakRef(scope);
  ledger.scopes.add(held);
  goneScopes.register(scope, held);
}
addScope(document);

// A style sheet's animations have no known cause. One after another, they could go on for ever, so
// each also costs the time since the wait began.
function countAnimations(since) {
  for (const held of ledger.scopes) {
    for (const animation of held.deref()?.getAnimations() ?? []) countAnimation(animation, now() - since, false);
  }
}
