// `snapshot`. Roles and names are Chromium's own, through `computedRole` and `computedName`.

const setOf = words => new Set(words.split(' '));
const CONTROLS = setOf(
  'button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio ' +
    'searchbox slider spinbutton switch tab textbox treeitem',
);
// Roles that add nothing to the text inside them.
const SILENT = setOf(
  ' generic none presentation paragraph rowgroup strong emphasis code mark time subscript ' +
    'superscript sectionheader sectionfooter',
);
const STATES = ['checked', 'selected', 'pressed', 'expanded', 'disabled', 'required'];

// A "show password" button changes a field's type, or swaps the field for another with its value.
const wasPassword = new WeakSet();
const passwords = new Set();

function isSecret(field) {
  const hints = `${field.type} ${field.autocomplete} ${field.name} ${field.id} ${field.labels?.[0]?.textContent} ${field.placeholder} ${field.ariaLabel}`;
  if (/passw|passphrase|pwd/i.test(hints) || passwords.has(field.value)) wasPassword.add(field);
  if (field.type === 'password' && field.value) passwords.add(field.value);
  return wasPassword.has(field) && TYPED_INPUTS.has(field.type);
}

// A styled checkbox or radio button that only its label shows.
const hiddenToggleOf = element =>
  element.localName === 'label' && /checkbox|radio/.test(element.control?.type) && !isShown(element.control) && element.control;

// Chromium gives some native controls no ARIA role, and none to what a script made clickable.
function ownRole(element, style, parentStyle) {
  const name = element.localName;
  if (name === 'input') return ['file', 'color'].includes(element.type) ? 'button' : 'textbox';
  if (name === 'summary') return 'button';
  if (hiddenToggleOf(element)) return element.control.type;
  if (isFrame(element)) return 'iframe';
  if (element.isContentEditable && !element.parentElement?.isContentEditable) return 'textbox';
  const startsPointer = style.cursor === 'pointer' && parentStyle?.cursor !== 'pointer' && name !== 'label';
  return startsPointer || element.hasAttribute('onclick') || (name === 'li' && isScriptedOption(element)) ? 'clickable' : '';
}

const CONTROL_TAGS = 'a[href], button, input, select, textarea, [role]';

// An item that is only text, in a list that listens for clicks.
const isScriptedOption = item =>
  !item.querySelector(CONTROL_TAGS) && (listensTo(item, 'click') || (!!item.parentElement && listensTo(item.parentElement, 'click')));

// An item of a menu whose own list shows only under the mouse, and that has no other control to point at.
function opensOnHover(item) {
  const inner = item.querySelector(':scope > :is(ul, ol, menu)');
  return !!inner?.querySelector(CONTROL_TAGS) && !isShown(inner) && ![...item.querySelectorAll(CONTROL_TAGS)].some(isShown);
}

function statesOf(element, role) {
  if (role === 'heading') return ` [level=${element.ariaLevel ?? element.localName.match(/^h(\d)$/)?.[1] ?? 2}]`;
  if (!CONTROLS.has(role)) return '';
  const native = {
    checked: element.indeterminate ? 'mixed' : element.checked,
    selected: element.selected,
    expanded: element.localName === 'summary' && element.parentElement.open,
    disabled: element.matches(':disabled'),
    required: element.required,
  };
  let states = '';
  for (const state of STATES) {
    const value = String(native[state] || element.getAttribute(`aria-${state}`));
    if (value === 'true') states += ` [${state}]`;
    else if (value === 'mixed') states += ` [${state}=mixed]`;
  }
  return states;
}

function valueOf(element, role) {
  if (element.localName === 'select') return [...element.selectedOptions].map(option => option.label).join(', ');
  const isField = element.localName === 'textarea' || (element.localName === 'input' && !/button|checkbox|radio|switch/.test(role));
  if (isField) return isSecret(element) ? element.value && '(hidden)' : element.value;
  return role === 'textbox' ? element.innerText : '';
}

// Takes back refs that a snapshot of another tab gave out at the same time.
function forgetRefs(first, end) {
  for (const [number, element] of numbered) {
    if (number >= first && number < end) numbered.delete(number), numberOf.delete(element.deref());
  }
}

function snapshot(target, controlsOnly, nextRef) {
  hasChanged();
  frames = [];
  const shownSecrets = [];

  // Appends the element to `siblings`, a list of nodes and of strings of text.
  function visit(element, siblings, parentStyle) {
    const style = getComputedStyle(element);
    const display = style.display;
    const isListed = element.localName === 'option' || element.localName === 'optgroup';
    if (display === 'none' || element.inert || element.ariaHidden === 'true') return;
    if (display !== 'contents' && !isListed && !element.checkVisibility()) return;

    const isVisible = style.visibility === 'visible';
    let role = isVisible ? element.computedRole ?? '' : '';
    if (isVisible && !CONTROLS.has(role)) role = ownRole(element, style, parentStyle) || role;
    // `select` chooses a native option by its label, so that needs no ref.
    let isControl = (CONTROLS.has(role) && !isListed) || role === 'clickable';
    const use = isControl || !isVisible ? '' : role === 'listitem' && opensOnHover(element) ? ' [hover]' : isPane(element, style) ? ' [scroll]' : '';
    if (use) [isControl, role] = [true, SILENT.has(role) ? 'group' : role];
    if (element.localName === 'pre' && !isControl && !controlsOnly && isVisible && !element.querySelector(CONTROL_TAGS)) {
      return siblings.push({ code: element.innerText });
    }
    if (isControl && !numberOf.has(element)) {
      numberOf.set(element, nextRef);
      numbered.set(nextRef++, new WeakRef(element));
    }
    if (element.localName === 'input' && isSecret(element) && element.type !== 'password' && element.value) {
      shownSecrets.push(element.value);
    }

    const isKept = controlsOnly ? isControl || role === 'option' || role === 'iframe' : !SILENT.has(role);
    const edge = breaksLine(element, display) ? null : '';
    const children = isKept ? [] : siblings;
    siblings.push(isKept ? { element, role, isControl, use, children } : edge);
    if (role === 'iframe' || role === 'textbox' || element.localName === 'textarea') return;
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child, children, style);
      else if (child.nodeType === Node.TEXT_NODE && isVisible && !controlsOnly) children.push(child.data);
    }
    if (!isKept) siblings.push(edge);
  }

  // Joins runs of text. A null is the edge of a block, which ends a run.
  function tidied(children) {
    const items = [];
    let run = '';
    for (const child of [...children, null]) {
      if (typeof child === 'string') {
        run += child;
        continue;
      }
      if (run && (run = squeezed(run))) items.push(run);
      if (child) items.push(child);
      run = '';
    }
    return items;
  }

  const pieces = [];
  const masked = text => shownSecrets.reduce((rest, secret) => rest.replaceAll(secret, '(hidden)'), text);
  function print(item, indent) {
    if (typeof item === 'string') return pieces.push(`${indent}- text: ${masked(item)}\n`);
    if ('code' in item) return item.code.trim() && pieces.push(`${indent}- code: ${JSON.stringify(masked(item.code.trimEnd()))}\n`);
    const { element, role, isControl, use } = item;
    let children = tidied(item.children);
    let name = squeezed(element.computedName ?? '');
    const goesByText = controlsOnly && isControl && (use === ' [hover]' || !(use || role === 'textbox' || element.matches('input, select, textarea')));
    if (!name && (hiddenToggleOf(element) || goesByText)) name = squeezed(element.innerText ?? '').slice(0, 80);
    const isOnlyHolder = !name && !isControl && !/cell|header|iframe/.test(role);
    if (isOnlyHolder && !children.length) return;

    let value = isControl ? valueOf(element, role) : '';
    value &&= JSON.stringify(masked(value));
    if (children.every(child => typeof child === 'string') && (children.length === 1 || children.join(' ') === name)) {
      const words = children.join(' ');
      if (words !== name) value ||= masked(words);
      children = [];
    }
    const label = name && ` ${JSON.stringify(masked(name))}`;
    const ref = isControl ? ` @e${numberOf.get(element)}` : '';
    const end = pieces.push(`${indent}- ${role}${label}${statesOf(hiddenToggleOf(element) || element, role)}${use}${ref}${value && `: ${value}`}\n`);
    if (role === 'iframe') pieces.push(holeFor(element, `${indent}  `));
    for (const child of children) print(child, `${indent}  `);
    if (isOnlyHolder && !value && pieces.length === end) pieces.pop();
  }

  // A modal dialog makes the rest of the page inert.
  const top = target !== null ? find(target) : [...document.querySelectorAll('dialog:modal')].pop() ?? document.body ?? document.documentElement;
  const items = [];
  if (top) visit(top, items, null);
  for (const item of tidied(items)) print(item, '');
  const hasText = element => isShown(element) && element.innerText?.trim();
  const isHidden = !pieces.length && !!top && [top, ...top.querySelectorAll('*')].some(it => (it.inert || it.ariaHidden === 'true') && hasText(it));
  return { parts: joined(pieces), next_ref: nextRef, is_hidden: isHidden };
}
