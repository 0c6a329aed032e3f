// Finding where the mouse reaches an element, and waiting for one.

// Long lists shut the mouse out for a moment after each scroll.
const COVER_PATIENCE_MS = 600;

let aimedAt;

function usable(target) {
  const element = find(target);
  if (element.matches(':disabled') || element.ariaDisabled === 'true') throw 'it is disabled';
  return element;
}

// A label stands for its control, and so does a custom element that holds just one.
function controlOf(element) {
  const inner = shadowOf(element)?.querySelectorAll('input, textarea, select');
  return element.control ?? (inner?.length === 1 ? inner[0] : element);
}

function deepestAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let inner; element && (inner = shadowOf(element)?.elementFromPoint(x, y)) && inner !== element; ) element = inner;
  return element;
}

// Whether a click on `hit` would work some control of its own inside `element`.
function isInnerControl(hit, element) {
  const control = hit.closest('a[href], button, input, select, textarea, [role=button], [onclick]');
  return control && control !== element && control !== element.control && isWithin(control, element);
}

// The points at these fractions of the part of the box that is on the screen.
function pointsIn(box, fractions) {
  const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
  const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
  if (right <= left || bottom <= top) return [];
  return fractions.map(([across, down]) => [left + (right - left) * across, top + (bottom - top) * down]);
}

// A custom select draws its choice over its input, in a small box that holds no other field.
function isOwnFace(hit, field) {
  if (!hit || !field.matches('input, select, [role=combobox]')) return false;
  let box = field.parentElement;
  for (let level = 0; level < 2 && box && !box.contains(hit); level++) box = box.parentElement;
  if (!box?.contains(hit) || box === document.body || box.getBoundingClientRect().height > 100) return false;
  const otherControl = hit.closest('a[href], button, dialog, [role=button], [role=dialog], [role=option]');
  const fields = [...box.querySelectorAll('input, select, textarea')].filter(other => other !== field && isShown(other));
  return !fields.length && !(otherControl && box.contains(otherControl));
}

// Such as: dialog "We use cookies".
function nameOfCover(cover) {
  const whole = cover.closest('dialog, [role=dialog], [role=alertdialog], [role=alert], [role=menu], [role=listbox], a[href], button') ?? cover;
  const kind = SILENT.has(whole.computedRole ?? '') ? `<${whole.localName}${whole.id && ` id="${whole.id}"`}>` : whole.computedRole;
  const words = squeezed(whole.ariaLabel || whole.innerText || '').slice(0, 60);
  return words ? `${kind} "${words}"` : kind;
}

// A point at which a click reaches the element, or else the element that is in the way.
function reach(element) {
  let obstacle, secondBest;
  for (const box of element.getClientRects()) {
    for (const point of pointsIn(box, [[0.5, 0.5], [0.1, 0.1], [0.9, 0.1], [0.1, 0.9], [0.9, 0.9]])) {
      const hit = deepestAt(...point);
      const reached = [element, ...(element.labels ?? [])].some(part => isWithin(hit, part));
      if (isOwnFace(hit, element) && !reached) secondBest ??= point;
      else if (!reached && !(hit && hit === element.getRootNode().host)) obstacle ??= hit;
      // A list item that only wraps a link means the link. A card doesn't mean its Delete button.
      else if (!isInnerControl(hit, element) || squeezed(hit.textContent) === squeezed(element.textContent)) return { point };
      else secondBest ??= point;
    }
  }
  return { point: secondBest, obstacle };
}

// Resolves once the page has handled a scroll. A hidden tab draws no pictures.
async function afterNextPicture() {
  await new Promise(resolve => {
    requestAnimationFrame(() => requestAnimationFrame(resolve));
    setTimeout(resolve, 250);
  });
  // Other processes draw a frame's ancestors, and learn of the scroll later.
  if (window !== top) await new Promise(resolve => setTimeout(resolve, 50));
}

async function aim(target, onlyHovers) {
  beginAction();
  const element = onlyHovers ? find(target) : usable(target);
  if (element.localName === 'option' && !isShown(element)) throw 'it is an option of a closed list; use select';
  let obstacle, giveUpAt;
  // A styled checkbox hides itself behind its label, and an empty link can wrap what is seen.
  for (aimedAt of [element, ...(element.labels ?? []), ...element.children].filter(isShown)) {
    let found = window === top ? reach(aimedAt) : {};
    if (!found.point) {
      aimedAt.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
      giveUpAt ??= performance.now() + COVER_PATIENCE_MS;
      do {
        // An element can have many parts to try, so in the end only a likely one is waited for.
        if (performance.now() < giveUpAt || reach(aimedAt).point) await afterNextPicture();
        found = reach(aimedAt);
      } while (!found.point && found.obstacle && performance.now() < giveUpAt);
    }
    const box = aimedAt.getBoundingClientRect();
    if (found.point) return { point: found.point, corner: [box.left, box.top], downloads: !!element.closest('a[download]') };
    obstacle ??= found.obstacle;
  }
  throw obstacle ? `it is covered by ${nameOfCover(obstacle)}` : 'it is not visible';
}

function isChecked(target, wanted) {
  const box = controlOf(find(target));
  const isNative = box.localName === 'input' && /checkbox|radio/.test(box.type);
  const state = isNative ? (box.indeterminate ? 'mixed' : String(box.checked)) : box.ariaChecked ?? box.ariaPressed;
  if (state === null) throw 'it is not a checkbox, a radio button or a switch';
  if (!wanted && state === 'true' && (box.type === 'radio' || box.role === 'radio')) throw 'it is a radio button; check another instead';
  return state === 'mixed' ? !wanted : state === 'true';
}

// Resolves to whether the target is visible, or gone, as wanted.
function visibility(target, isWanted, patience) {
  const isDropped = () => typeof target === 'number' && !isWanted && !numbered.get(target)?.deref()?.isConnected;
  const isMet = () => isDropped() || matching(target).some(isShown) === isWanted;
  return isMet() || new Promise(resolve => {
    const finish = () => {
      observer.disconnect();
      resolve();
    };
    const observer = new MutationObserver(() => isMet() && finish());
    for (const scope of scopesUnder(document)) observer.observe(scope, { subtree: true, childList: true, attributes: true });
    setTimeout(finish, patience);
  }).then(isMet);
}
