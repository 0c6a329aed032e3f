// Getting a field ready for its text, its choice or its files.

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

function announceChange(element) {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

// Typing goes wherever the focus is, and a password must not go elsewhere.
function takeFocus(field) {
  field.focus();
  const active = field.getRootNode().activeElement;
  if (!isWithin(field, active) || (active === document.body && !document.body.isContentEditable)) throw 'it does not take the focus';
}

function editable(target, text) {
  const field = controlOf(usable(target));
  if (field.readOnly) throw 'it is read-only';
  if (!isShown(field)) throw 'it is not visible';
  if (isSecret(field) && text) passwords.add(text);
  return field;
}

// A code editor takes its keys through a hidden field, and only keys move its own selection.
const isStandIn = field => field.localName === 'textarea' && listensTo(field, 'key') && !reach(field).point;

// Focuses the field, with the caret after what it holds. Returns whether a key has yet to put it there.
function startTyping(target, text) {
  const field = editable(target, text);
  if (field.getRootNode().activeElement === field) return false;
  takeFocus(field);
  if (isStandIn(field)) return true;
  if (field.isContentEditable) getSelection().selectAllChildren(field), getSelection().collapseToEnd();
  else if (field.value) getSelection().modify('move', 'forward', 'documentboundary');
  return false;
}

// Focuses the field and selects its text. Returns how the new text is to be put in.
function startFilling(target, text) {
  beginAction();
  const field = editable(target, text);
  const kind = field.localName === 'input' ? field.type : '';
  const isTyped = TYPED_INPUTS.has(kind) || field.localName === 'textarea' || field.isContentEditable;
  if (!isTyped && !FORMATS[kind]) throw 'it is not a text field';
  if (field.maxLength >= 0 && text.length > field.maxLength) {
    throw `it takes at most ${field.maxLength} characters; for a row of boxes, use type`;
  }

  if (FORMATS[kind]) {
    const trial = field.cloneNode();
    trial.value = text;
    if (trial.value.toLowerCase() !== text.toLowerCase()) throw `the value is not a valid ${kind}, such as ${FORMATS[kind]}`;
  }
  if (!isTyped) {
    // A picker takes no typing.
    field.focus();
    field.value = text;
    announceChange(field);
    return 'done';
  }
  takeFocus(field);
  if (isStandIn(field)) return 'editor';
  if (field.select) field.select();
  else getSelection().selectAllChildren(field);
  // Enter would send the form, Tab would leave the field, and an editor adds to what is typed.
  const canBeTyped = kind && text.length <= 200 && !/[\n\r\t]/.test(text);
  if (canBeTyped && listensTo(field, 'key') && !listensTo(field, 'input')) return 'keys';
  return canBeTyped && text && !listensTo(field, 'edit') && insert(field, text) ? 'done' : 'paste';
}

// To a page that doesn't listen for what comes before an edit, this is a paste. It saves a call,
// which would have to wait until the focus has been drawn.
function insert(field, text) {
  field.dispatchEvent(new CustomEvent('harnery-paste', { detail: text, composed: true }));
  return document.execCommand('insertText', false, text);
}

// Whether the target is a file input or its label. If not, it may be a button that opens the chooser.
function takesFiles(target, count) {
  aimedAt = controlOf(usable(target));
  if (aimedAt.localName !== 'input' || aimedAt.type !== 'file') return false;
  if (count > 1 && !aimedAt.multiple) throw 'it takes only one file';
  return true;
}

// The list of a <select> is drawn outside the page, where no input event can reach it.
function select(target, wanted) {
  const list = controlOf(usable(target));
  if (list.localName !== 'select') throw 'it is not a <select>';
  const options = [...list.options];
  const option = options.find(option => option.value === wanted) ?? options.find(option => squeezed(option.label) === squeezed(wanted));
  if (!option) throw 'it has no option with that value or label';
  if (option.matches(':disabled')) throw 'that option is disabled';
  list.focus();
  list.selectedIndex = option.index;
  announceChange(list);
}
