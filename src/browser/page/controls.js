// Getting an element ready for real input, and waiting for one.

const TYPED_INPUTS = setOf('text password email search tel url number');
const FORMATS = {
  number: '1.5',
  range: '50',
  date: '2030-12-31',
  'datetime-local': '2030-12-31T23:59',
  month: '2030-12',
  week: '2030-W52',
  time: '23:59',
  color: '#00ff00',
};
let aimedAt;

function usable(target) {
  const element = find(target);
  if (element.matches(':disabled') || element.ariaDisabled === 'true') throw 'it is disabled';
  return element;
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

// A point at which a click reaches the element, or else the element that is in the way.
function reach(element) {
  let obstacle, secondBest;
  for (const box of element.getClientRects()) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (right <= left || bottom <= top) continue;
    for (const [across, down] of [[0.5, 0.5], [0.1, 0.1], [0.9, 0.1], [0.1, 0.9], [0.9, 0.9]]) {
      const point = [left + (right - left) * across, top + (bottom - top) * down];
      const hit = deepestAt(...point);
      const reached = [element, ...(element.labels ?? [])].some(part => isWithin(hit, part));
      if (!reached && !(hit && hit === element.getRootNode().host)) obstacle ??= hit;
      // A list item that only wraps a link means the link. A card doesn't mean its Delete button.
      else if (!isInnerControl(hit, element) || squeezed(hit.textContent) === squeezed(element.textContent)) return { point };
      else secondBest ??= point;
    }
  }
  return { point: secondBest, obstacle };
}

async function aim(target) {
  const element = usable(target);
  if (element.localName === 'option' && !isShown(element)) throw 'it is an option of a closed list; use select';
  let obstacle;
  // A styled checkbox hides itself behind its label, and an empty link can wrap what is seen.
  for (aimedAt of [element, ...(element.labels ?? []), ...element.children].filter(isShown)) {
    let found = window === top ? reach(aimedAt) : {};
    if (!found.point) {
      aimedAt.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
      // Other processes draw a frame's ancestors, and learn of the scroll only with the next picture.
      if (window !== top) await new Promise(resolve => setTimeout(resolve, 50));
      found = reach(aimedAt);
    }
    const box = aimedAt.getBoundingClientRect();
    if (found.point) return { point: found.point, corner: [box.left, box.top], downloads: !!element.closest('a[download]') };
    obstacle ??= found.obstacle;
  }
  throw obstacle ? `it is covered by <${obstacle.localName}${obstacle.id && ` id="${obstacle.id}"`}>` : 'it is not visible';
}

function announceChange(element) {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

// Focuses the field and selects its text. Returns whether the new text is still to be typed.
function startFilling(target, text) {
  const named = usable(target);
  const field = named.control ?? named;
  const kind = field.localName === 'input' ? field.type : '';
  const isTyped = TYPED_INPUTS.has(kind) || field.localName === 'textarea' || field.isContentEditable;
  if (!isTyped && !FORMATS[kind]) throw 'it is not a text field';
  if (field.readOnly) throw 'it is read-only';
  if (!isShown(field)) throw 'it is not visible';
  if (isSecret(field) && text) passwords.add(text);
  if (field.maxLength >= 0 && text.length > field.maxLength) throw `it takes at most ${field.maxLength} characters`;

  if (FORMATS[kind]) {
    const trial = field.cloneNode();
    trial.value = text;
    if (trial.value.toLowerCase() !== text.toLowerCase()) throw `the value is not a valid ${kind}, such as ${FORMATS[kind]}`;
  }
  field.focus();
  if (!isTyped) {
    // A picker takes no typing.
    field.value = text;
    announceChange(field);
    return false;
  }
  // Typing goes wherever the focus is, and a password must not go elsewhere.
  if (!isWithin(field, field.getRootNode().activeElement) || field.getRootNode().activeElement === document.body && !document.body.isContentEditable) {
    throw 'it does not take the focus';
  }
  if (field.select) field.select();
  else getSelection().selectAllChildren(field);
  return true;
}

// The list of a <select> is drawn outside the page, where no input event can reach it.
function select(target, wanted) {
  const named = usable(target);
  const list = named.control ?? named;
  if (list.localName !== 'select') throw 'it is not a <select>';
  const options = [...list.options];
  const option = options.find(option => option.value === wanted) ?? options.find(option => squeezed(option.label) === squeezed(wanted));
  if (!option) throw 'it has no option with that value or label';
  if (option.matches(':disabled')) throw 'that option is disabled';
  list.focus();
  list.selectedIndex = option.index;
  announceChange(list);
}

function appearance(target, patience) {
  const hasAppeared = () => matching(target).some(isShown);
  return hasAppeared() || new Promise(resolve => {
    const finish = () => {
      observer.disconnect();
      resolve(hasAppeared());
    };
    const observer = new MutationObserver(() => hasAppeared() && finish());
    for (const scope of scopesUnder(document)) observer.observe(scope, { subtree: true, childList: true, attributes: true });
    setTimeout(finish, patience);
  });
}

return {
  text,
  html,
  snapshot,
  forgetRefs,
  aim,
  startFilling,
  select,
  appearance,
  check: target => void usable(target),
  origin: () => location.origin,
  aimed: () => aimedAt,
  frame: index => frames[index],
  document: () => document,
  adoptRoot: root => void closedRoots.set(root.host, root),
};
